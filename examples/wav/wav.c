#include "wav.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHANNELS = 8, NO_SUCH_CHANNEL = -1, NO_SAMPLES = -2 };

typedef struct {
  DLManagedTensor managed;
  int64_t shape[2];
  float samples[];
} decoded;

struct wav_meter {
  DLTensor tensor;
  int64_t channels;
  float peaks[MOST_CHANNELS];
};

static _Thread_local const char* last_error = "";

static void* fail(const char* reason) {
  last_error = reason;
  return NULL;
}

const char* wav_last_error(void) { return last_error; }

const char* wav_status_text(int status) {
  if (status == NO_SUCH_CHANNEL) return "there is no such channel";
  return status == NO_SAMPLES ? "there are no samples" : NULL;
}

static DLTensor floats(float* data, int32_t ndim, int64_t* shape) {
  return (DLTensor){
      .data = data, .device = {kDLCPU, 0}, .ndim = ndim, .dtype = {kDLFloat, 32, 1}, .shape = shape};
}

static float* samples_of(const DLTensor* tensor) {
  return (float*)((char*)tensor->data + tensor->byte_offset);
}

static float magnitude(float sample) { return sample < 0 ? -sample : sample; }

static uint32_t little_endian(const unsigned char* bytes, int count) {
  uint32_t value = 0;
  while (count--) value = value << 8 | bytes[count];
  return value;
}

static void release(DLManagedTensor* managed) { free(managed); }

static DLManagedTensor* read_samples(FILE* file, uint32_t frames, uint32_t channels) {
  size_t count = (size_t)frames * channels;
  if (count > (SIZE_MAX - sizeof(decoded)) / sizeof(float)) return fail("the file is too large");
  decoded* result = malloc(sizeof(decoded) + count * sizeof(float));
  if (!result) return fail("out of memory");
  for (size_t at = 0; at < count; at++) {
    unsigned char bytes[2];
    if (fread(bytes, 2, 1, file) != 1) {
      free(result);
      return fail("the file is cut short");
    }
    result->samples[at] = (int16_t)little_endian(bytes, 2) / 32768.0f;
  }
  result->shape[0] = frames;
  result->shape[1] = channels;
  result->managed =
      (DLManagedTensor){.dl_tensor = floats(result->samples, 2, result->shape), .deleter = release};
  return &result->managed;
}

static DLManagedTensor* read_chunks(FILE* file, uint32_t* sample_rate) {
  unsigned char head[12], format[16];
  if (fread(head, 12, 1, file) != 1 || memcmp(head, "RIFF", 4) || memcmp(head + 8, "WAVE", 4)) {
    return fail("it is no WAV file");
  }
  uint32_t channels = 0;
  while (fread(head, 8, 1, file) == 1) {
    uint32_t size = little_endian(head + 4, 4);
    if (!memcmp(head, "data", 4) && channels) {
      return read_samples(file, size / 2 / channels, channels);
    }
    if (!memcmp(head, "fmt ", 4) && size >= 16 && fread(format, 16, 1, file) == 1) {
      if (little_endian(format, 2) != 1 || little_endian(format + 14, 2) != 16) {
        return fail("it is not 16-bit PCM");
      }
      channels = little_endian(format + 2, 2);
      *sample_rate = little_endian(format + 4, 4);
      size -= 16;
    }
    /* A chunk is padded to an even size. */
    if (size >= INT32_MAX || fseek(file, (long)(size + size % 2), SEEK_CUR)) break;
  }
  return fail("it has no samples");
}

DLManagedTensor* wav_decode(const char* path, uint32_t* sample_rate) {
  FILE* file = fopen(path, "rb");
  if (!file) return fail("cannot open the file");
  DLManagedTensor* samples = read_chunks(file, sample_rate);
  fclose(file);
  return samples;
}

int wav_level(const DLTensor* samples, int32_t channel, wav_measure measure, float* level) {
  int64_t frames = samples->shape[0], channels = samples->shape[1];
  if (channel < 0 || channel >= channels) return NO_SUCH_CHANNEL;
  if (frames == 0) return NO_SAMPLES;
  double sum = 0;
  float peak = 0;
  for (int64_t frame = 0; frame < frames; frame++) {
    float value = magnitude(samples_of(samples)[frame * channels + channel]);
    sum += value;
    if (value > peak) peak = value;
  }
  *level = measure == WAV_PEAK ? peak : (float)(sum / (double)frames);
  return 0;
}

int64_t wav_amplify(DLTensor* samples, float gain) {
  int64_t clipped = 0;
  for (int64_t at = 0; at < samples->shape[0] * samples->shape[1]; at++) {
    float value = samples_of(samples)[at] * gain;
    clipped += magnitude(value) > 1;
    samples_of(samples)[at] = value > 1 ? 1 : value < -1 ? -1 : value;
  }
  return clipped;
}

static wav_peak peak_in(const DLTensor* samples, int64_t start, int64_t end) {
  int64_t channels = samples->shape[1];
  wav_peak peak = {0, start, 0};
  for (int64_t at = start * channels; at < end * channels; at++) {
    float value = magnitude(samples_of(samples)[at]);
    if (value > peak.magnitude) peak = (wav_peak){(int32_t)(at % channels), at / channels, value};
  }
  return peak;
}

int wav_find_peak(const DLTensor* samples, wav_range range, wav_peak* peak) {
  if (range.start < 0 || range.start >= range.end || range.end > samples->shape[0]) return NO_SAMPLES;
  *peak = peak_in(samples, range.start, range.end);
  return 0;
}

int wav_balance(DLTensor* samples, const float* gains, size_t gain_count) {
  int64_t channels = samples->shape[1];
  if (gain_count != (size_t)channels) return NO_SUCH_CHANNEL;
  for (int64_t at = 0; at < samples->shape[0] * channels; at++) {
    samples_of(samples)[at] *= gains[at % channels];
  }
  return 0;
}

void wav_envelope(const DLTensor* samples, float* bins, uint16_t bin_count) {
  int64_t frames = samples->shape[0];
  for (int64_t bin = 0; bin < bin_count; bin++) {
    bins[bin] = peak_in(samples, bin * frames / bin_count, (bin + 1) * frames / bin_count).magnitude;
  }
}

wav_meter* wav_meter_new(int32_t channels) {
  if (channels < 1 || channels > MOST_CHANNELS) return fail("expected 1 to 8 channels");
  wav_meter* meter = calloc(1, sizeof *meter);
  if (!meter) return fail("out of memory");
  meter->channels = channels;
  meter->tensor = floats(meter->peaks, 1, &meter->channels);
  return meter;
}

void wav_meter_free(wav_meter* meter) { free(meter); }

bool wav_meter_add(wav_meter* meter, const DLTensor* samples) {
  if (samples->shape[1] != meter->channels) {
    fail("the meter has another number of channels");
    return false;
  }
  for (int32_t channel = 0; channel < meter->channels; channel++) {
    float peak = 0;
    wav_level(samples, channel, WAV_PEAK, &peak);
    if (peak > meter->peaks[channel]) meter->peaks[channel] = peak;
  }
  return true;
}

const DLTensor* wav_meter_peaks(const wav_meter* meter) { return &meter->tensor; }
