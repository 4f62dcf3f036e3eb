#include "ouro.h"

int main(void) { return 0; }
