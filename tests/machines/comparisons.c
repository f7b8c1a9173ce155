/* Constants and an atomic instruction, for test_processors.py to find in a listing. */
void special(void);
void sort(unsigned long size)
{
    if (size == 1234 || size > 0x7000)
        special();
}
void range(unsigned long size)
{
    if (size >= 300 && size < 340)
        special();
}
#ifdef ATOMIC
int add(int *word)
{
    return __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
}
#endif
