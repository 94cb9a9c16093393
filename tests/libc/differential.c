/* Every family of cases, through the host form and through glibc. */
#include "case.h"

#include <stdio.h>

int main(void)
{
    int number = 0, failures = 0;
    for (const struct family *family = families; family->name != NULL; family++) {
        int wrong = 0;
        for (uint32_t index = 0; index < family->cases && wrong < 3; index++) {
            struct libc_case call;
            make_case(family, index, &call);
            wrong += !holds_on_host(&call);
        }
        printf("%s %d - %s: %u cases\n", wrong == 0 ? "ok" : "not ok", ++number, family->name,
               family->cases);
        failures += wrong;
    }
    printf("1..%d\n", number);
    return failures != 0;
}
