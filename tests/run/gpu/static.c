// Linked statically, so that nothing can be loaded into it.
#include <stdio.h>

int main(void)
{
    volatile unsigned value = 1;
    for (int round = 0; round < 200000000; round++)
        value = value * 1664525U + 1013904223U;
    printf("result %08x\n", value);
    return 0;
}
