// The smallest host: run some Python, and read a value back.
#include <ouro.h>
#include <stdio.h>

int main(void) {
    Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
    if (!ouro) return 1;
    if (ouro_run(ouro, "print('Hello from Python')")) {
        printf("6 * 7 is %d\n", (int)ouro_to_int(ouro, ouro_eval(ouro, "6 * 7")));
    }
    int status = ouro_report(ouro);
    ouro_free(ouro);
    return status;
}
