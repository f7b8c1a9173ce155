/* cmocka, with the headers that it expects before it. */
#ifndef TESTS_HEAP_UNIT_H
#define TESTS_HEAP_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
