/* The smallest library with an accessor, a call and a trusted function. */
typedef struct slot {
    int value;
} slot;

typedef struct table {
    slot *slots;
} table;

static slot *slot_at(const table *t, int index)
{
    return t->slots + index;
}

/*@ terminates \true; assigns \nothing; ensures 0 <= \result < 4; */
int choose(void);

/*@ requires small: 0 <= n < 100;
    terminates \true;
    assigns \nothing;
    ensures doubled: \result == 2 * n; */
int twice(int n)
{
    return n + n;
}

/*@ requires \valid(t) && \valid(t->slots + (0 .. 3));
    terminates \true;
    assigns t->slots[0 .. 3].value;
    ensures six: \result == 6; */
int store(table *t)
{
    slot *chosen = slot_at(t, choose());
    chosen->value = twice(3);
    return chosen->value;
}
