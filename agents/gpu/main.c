// jobdoctor-gpu: the program that talks to the driver, so that jobdoctor itself never has to.
#include "driver.h"

#include <stdio.h>

int main(void)
{
    const char *error = driver_open("libcuda.so.1");
    puts(error ? error : driver_path());
    return error != NULL;
}
