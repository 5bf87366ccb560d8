/* The setup program of a floor scale. It needs a terminal, and asks for a code that differs on each run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct settings { char station[32], unit[8]; unsigned tare, pin, sum; };

static unsigned hash(const void *data, size_t size) {
    unsigned value = 7919;
    for (size_t i = 0; i < size; i++) value = value * 131 + ((const unsigned char *)data)[i];
    return value;
}

static void fail(const char *why) {
    fprintf(stderr, "scalectl: %s\n", why);
    exit(1);
}

static const char *ask(const char *prompt) {
    static char line[128];
    fputs(prompt, stdout);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin)) fail("cancelled, nothing saved");
    line[strcspn(line, "\r\n")] = 0;
    return line;
}

static unsigned ask_pin(const char *prompt) {
    const char *pin = getpass(prompt);
    if (!pin || strlen(pin) != 4) fail("the PIN needs four digits, nothing saved");
    return hash(pin, 4);
}

static void setup(void) {
    struct settings s = {0};
    char code[8], prompt[64];
    if (!isatty(0) || !isatty(1)) fail("setup must be run from a terminal");
    snprintf(s.station, sizeof s.station, "%.31s", ask("Station name: "));
    int unit;
    do unit = atoi(ask("Unit  1) lb  2) kg  3) t: ")); while (unit < 1 || unit > 3);
    strcpy(s.unit, unit == 1 ? "lb" : unit == 2 ? "kg" : "t");
    do s.tare = atoi(ask("Pallet tare in grams (see delivery note): ")); while (!s.tare);
    s.pin = ask_pin("New PIN: ");
    if (s.pin != ask_pin("Repeat PIN: ")) fail("the PINs differ, nothing saved");
    int erase = (ask("Start with an empty weighing log? [Y/n] ")[0] | 32) != 'n';
    srand(time(0) ^ getpid());
    snprintf(code, sizeof code, "%d", 1000 + rand() % 9000);
    snprintf(prompt, sizeof prompt, "Type %s to save: ", code);
    if (strcmp(ask(prompt), code)) fail("wrong code, nothing saved");
    s.sum = hash(&s, sizeof s - sizeof s.sum);
    FILE *file = fopen("scale.dat", "wb");
    if (!file || fwrite(&s, sizeof s, 1, file) != 1 || fclose(file)) fail("cannot write scale.dat");
    if (erase && truncate("weighings.csv", 0)) fail("cannot empty weighings.csv");
    puts("Saved.");
}

static struct settings stored(void) {
    struct settings s;
    FILE *file = fopen("scale.dat", "rb");
    if (!file) fail("not set up yet");
    if (fread(&s, sizeof s, 1, file) != 1 || s.sum != hash(&s, sizeof s - sizeof s.sum)) fail("scale.dat is damaged");
    fclose(file);
    return s;
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "setup")) {
        setup();
    } else if (argc == 2 && !strcmp(argv[1], "show")) {
        struct settings s = stored();
        printf("station: %s\nunit: %s\ntare: %u g\n", s.station, s.unit, s.tare);
    } else if (argc == 3 && !strcmp(argv[1], "verify-pin")) {
        if (stored().pin != hash(argv[2], strlen(argv[2]))) fail("wrong PIN");
        puts("PIN accepted.");
    } else {
        fail("usage: scalectl setup | show | verify-pin PIN");
    }
    return 0;
}
