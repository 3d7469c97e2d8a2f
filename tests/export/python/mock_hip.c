// A mock of the HIP runtime, which only records the last wait.

static int device, last_wait = -1;

int hipGetDevice(int* current) {
    *current = device;
    return 0;
}

int hipSetDevice(int number) {
    device = number;
    return 0;
}

int hipStreamSynchronize(void* stream) {
    last_wait = stream ? -1 : 10 * device;
    return 0;
}

int hipDeviceSynchronize(void) {
    last_wait = 10 * device + 1;
    return 0;
}

int mock_device(void) { return device; }

// Ten times the device, plus 1 for a wait on all of its streams. It is -1 if there was none.
int mock_take_wait(void) {
    int wait = last_wait;
    last_wait = -1;
    return wait;
}
