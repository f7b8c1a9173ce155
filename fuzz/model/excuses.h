/* When an allocator may stop the program, because its user has said that it does. */
#ifndef MODEL_EXCUSES_H
#define MODEL_EXCUSES_H

#include "verdict/rules.h"

/* For struct verdict. It takes the model. */
bool is_excused(void *model, enum rule rule);

#endif
