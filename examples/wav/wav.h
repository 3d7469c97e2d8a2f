/* Reads 16-bit PCM WAV files, and measures their level. */

#ifndef WAV_H_
#define WAV_H_

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { WAV_PEAK = 0, WAV_MEAN = 1 } wav_measure;

/* The frames from `start` on, and before `end`. */
typedef struct {
  int64_t start;
  int64_t end;
} wav_range;

/* The loudest sample. */
typedef struct {
  int32_t channel;
  int64_t frame;
  float magnitude;
} wav_peak;

/* The highest level of each channel so far. */
typedef struct wav_meter wav_meter;

/* What a negative status means. */
const char* wav_status_text(int status);

/* Why this thread's last call returned NULL or false. */
const char* wav_last_error(void);

/* Gives float32[frames, channels], which the caller releases, or NULL. */
DLManagedTensor* wav_decode(const char* path, uint32_t* sample_rate);

/* The functions below take float32[frames, channels] on the CPU, in C order. */

/* Stores the peak or the mean of one channel's magnitudes. Returns 0 or a negative status. */
int wav_level(const DLTensor* samples, int32_t channel, wav_measure measure, float* level);

/* Multiplies each sample by `gain`, in place. Returns how many were clipped to -1 or 1. */
int64_t wav_amplify(DLTensor* samples, float gain);

/* Stores the first of the loudest samples in `range`. Returns 0 or a negative status. */
int wav_find_peak(const DLTensor* samples, wav_range range, wav_peak* peak);

/* Multiplies each channel by its own gain, in place. Returns 0 or a negative status. */
int wav_balance(DLTensor* samples, const float* gains, size_t gain_count);

/* Stores the peak magnitude in each of `bin_count` runs of frames. */
void wav_envelope(const DLTensor* samples, float* bins, uint16_t bin_count);

/* Gives a meter for 1 to 8 channels, or NULL. */
wav_meter* wav_meter_new(int32_t channels);

void wav_meter_free(wav_meter* meter);

/* Returns false if the samples have another number of channels. */
bool wav_meter_add(wav_meter* meter, const DLTensor* samples);

/* Gives float32[channels], which belongs to the meter. */
const DLTensor* wav_meter_peaks(const wav_meter* meter);

#ifdef __cplusplus
}
#endif

#endif /* WAV_H_ */
