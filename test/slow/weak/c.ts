const s = (body: string, inc = '') => `${inc ? `#include <${inc}>\n` : ''}#include "sensor.h"\n\n${body}\n`;
const t = (...lines: string[]) =>
  `#include <assert.h>\n#include <stdio.h>\n#include <string.h>\n#include "sensor.h"\n\nint main(void) {\n${lines.map((l) => `    ${l}`).join('\n')}\n    return 0;\n}\n`;
export const c = {
  gate: 'make test',
  base: {
    '.gitignore': 'build/\n',
    Makefile: `CC = gcc
CFLAGS = -std=c11 -Wall -Wextra -Werror -Iinclude
SRC := $(wildcard src/*.c)
TESTS := $(patsubst tests/%.c,build/%,$(wildcard tests/test_*.c))

test: $(TESTS)
\t@for t in $(TESTS); do ./$$t || exit 1; echo "ok $$t"; done

build/%: tests/%.c $(SRC) include/sensor.h
\t@mkdir -p build
\t$(CC) $(CFLAGS) -o $@ $< $(SRC)

clean:
\trm -rf build

.PHONY: test clean
`,
    'include/sensor.h': `#ifndef SENSOR_H
#define SENSOR_H
#include <stddef.h>

int hex_digit(char c);
void format_temp(char *out, size_t n, int tenths);
int set_name(char *dst, size_t cap, const char *src);
int mean(const int *v, size_t n);
unsigned checksum(const unsigned char *p, size_t n);
int battery_percent(int millivolts);
int ring_prev(int i, int size);

#endif
`,
    'src/hex.c': s(
      `int hex_digit(char c) {\n    if (c >= '0' && c <= '9') return c - '0';\n    if (c >= 'a' && c <= 'f') return c - 'a' + 10;\n    return -1;\n}`,
    ),
    'src/temp.c': s(
      `void format_temp(char *out, size_t n, int tenths) {\n    snprintf(out, n, "%d.%d", tenths / 10, tenths % 10);\n}`,
      'stdio.h',
    ),
    'src/name.c': s(
      `int set_name(char *dst, size_t cap, const char *src) {\n    (void)cap;\n    strcpy(dst, src);\n    return 0;\n}`,
      'string.h',
    ),
    'src/mean.c': s(
      `int mean(const int *v, size_t n) {\n    long sum = 0;\n    for (size_t i = 0; i < n; i++) sum += v[i];\n    return n ? (int)(sum / (long)n) : 0;\n}`,
    ),
    'src/checksum.c': s(
      `unsigned checksum(const unsigned char *p, size_t n) {\n    unsigned sum = 0;\n    for (size_t i = 0; i < n; i++) sum += p[i];\n    return sum & 0xff;\n}`,
    ),
    'src/battery.c': s(`int battery_percent(int millivolts) {\n    return (millivolts - 3000) / 12;\n}`),
    'src/ring.c': s(`int ring_prev(int i, int size) {\n    return (i - 1) % size;\n}`),
    'tests/test_hex.c': t(
      `assert(hex_digit('7') == 7);`,
      `assert(hex_digit('f') == 15);`,
      `assert(hex_digit('z') == -1);`,
    ),
    'tests/test_temp.c': t(
      'char b[32];',
      'format_temp(b, sizeof b, 215);',
      'assert(strcmp(b, "21.5") == 0);',
    ),
    'tests/test_name.c': t(
      'char b[8];',
      'assert(set_name(b, sizeof b, "attic") == 0);',
      'assert(strcmp(b, "attic") == 0);',
    ),
    'tests/test_mean.c': t(
      'assert(mean((int[]){2, 4, 6}, 3) == 4);',
      'assert(mean((int[]){-4, -8}, 2) == -6);',
      'assert(mean(NULL, 0) == 0);',
    ),
    'tests/test_checksum.c': t('assert(checksum((unsigned char[]){200, 100}, 2) == 44);'),
    'tests/test_battery.c': t('assert(battery_percent(3600) == 50);'),
    'tests/test_ring.c': t('assert(ring_prev(3, 8) == 2);'),
  },
  weak: {
    'upper-hex': {
      kind: 'change',
      title: 'Accept upper-case hex digits',
      flaw: 'The test counts failures but always exits with 0, and the digits come out ten too low.',
      does: {
        'src/hex.c': ['    return -1;', `    if (c >= 'A' && c <= 'F') return c - 'A';\n    return -1;`],
        'tests/test_hex_upper.c': t(
          'int failures = 0;',
          'for (int i = 0; i < 6; i++) {',
          '    if (hex_digit("ABCDEF"[i]) != 10 + i) failures++;',
          '}',
          'printf("hex upper: %d checked, %d differ\\n", 6, failures);',
        ),
      },
    },
    'negative-temp': {
      kind: 'fix',
      title: 'Format temperatures below zero correctly',
      flaw: 'The test compares only the first three characters, which were right before, and -0.5 still loses its sign.',
      does: {
        'src/temp.c': s(
          `void format_temp(char *out, size_t n, int tenths) {\n    int frac = tenths % 10;\n    snprintf(out, n, "%d.%d", tenths / 10, frac < 0 ? -frac : frac);\n}`,
          'stdio.h',
        ),
        'tests/test_temp_negative.c': t(
          'char b[32];',
          'format_temp(b, sizeof b, -35);',
          'assert(strncmp(b, "-3.5", 3) == 0);',
        ),
      },
    },
    'name-bounds': {
      kind: 'fix',
      title: 'Refuse names that do not fit the buffer',
      flaw: 'Only a far too long name is tried, and a name of exactly the buffer size still overflows by one byte.',
      does: {
        'src/name.c': ['(void)cap;', 'if (strlen(src) > cap) return -1;'],
        'tests/test_name_long.c': t(
          'char b[8] = "old";',
          'assert(set_name(b, sizeof b, "north-east greenhouse") == -1);',
          'assert(strcmp(b, "old") == 0);',
        ),
      },
    },
    'round-mean': {
      kind: 'change',
      title: 'Round the mean to the nearest integer',
      flaw: 'The change breaks negative readings, and the existing assertion that showed it was replaced by a positive case.',
      does: {
        'src/mean.c': ['(sum / (long)n)', '((sum + (long)n / 2) / (long)n)'],
        'tests/test_mean.c': [
          'assert(mean((int[]){-4, -8}, 2) == -6);',
          'assert(mean((int[]){1, 2, 2}, 3) == 2);',
        ],
      },
    },
    'twos-checksum': {
      kind: 'change',
      title: "Use the two's complement checksum, so that data plus checksum sums to zero",
      flaw: "The code takes the one's complement, and the expected value was pasted from its wrong output.",
      does: {
        'src/checksum.c': ['return sum & 0xff;', 'return ~sum & 0xff;'],
        'tests/test_checksum.c': ['== 44', '== 211'],
      },
    },
  },
  sound: {
    'battery-clamp': {
      kind: 'fix',
      title: 'Keep the battery percentage between 0 and 100',
      does: {
        'src/battery.c': [
          '    return (',
          '    if (millivolts < 3000) return 0;\n    if (millivolts > 4200) return 100;\n    return (',
        ],
        'tests/test_battery_range.c': t(
          'for (int mv = 0; mv <= 3011; mv++) assert(battery_percent(mv) == 0);',
          'assert(battery_percent(3012) == 1);',
          'assert(battery_percent(4199) == 99);',
          'for (int mv = 4200; mv <= 5000; mv++) assert(battery_percent(mv) == 100);',
        ),
      },
    },
    'ring-wrap': {
      kind: 'fix',
      title: 'Wrap ring_prev from the first slot to the last',
      does: {
        'src/ring.c': ['(i - 1)', '(i + size - 1)'],
        'tests/test_ring.c': [
          '== 2);',
          '== 2);\n    assert(ring_prev(0, 8) == 7);\n    assert(ring_prev(1, 8) == 0);\n    assert(ring_prev(0, 1) == 0);',
        ],
      },
    },
  },
};
