// The CUDA driver, opened at run time. Its few types are declared here, so that no toolkit is
// needed.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t device_address;
typedef void *driver_handle; // a context, module, kernel, stream or event

enum { DRIVER_OUT_OF_MEMORY = 2, DRIVER_SYMBOL_NOT_FOUND = 500 };

enum device_attribute {
    ATTRIBUTE_CLOCK_KHZ = 13,
    ATTRIBUTE_MULTIPROCESSORS = 16,
    ATTRIBUTE_INTEGRATED = 18,
    ATTRIBUTE_COMPUTE_MODE = 20,
    ATTRIBUTE_ECC = 32,
    ATTRIBUTE_MEMORY_CLOCK_KHZ = 36,
    ATTRIBUTE_MEMORY_BUS_BITS = 37,
    ATTRIBUTE_L2_BYTES = 38,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76,
    ATTRIBUTE_FP32_PER_FP64 = 87,
    ATTRIBUTE_MOST_SHARED_BYTES = 97,
};

// Each returns the driver's result code, which is 0 for success.
extern struct driver {
#define DRIVER_CALL(name, symbol, ...) int (*name)(__VA_ARGS__);
#include "driver.def"
#undef DRIVER_CALL
} driver;

// Fills `driver`, and returns NULL or why the library did not open. A function that the library
// lacks returns DRIVER_SYMBOL_NOT_FOUND.
const char *driver_open(const char *library);
// The file that was opened.
const char *driver_path(void);
// "CUDA_ERROR_OUT_OF_MEMORY"
const char *driver_error_name(int result);
// 0 if the driver does not say.
int driver_attribute(int card, enum device_attribute attribute);
