#include <stdio.h>

int main(void) {
    return puts("mdconvert " MD_VERSION) < 0;
}
