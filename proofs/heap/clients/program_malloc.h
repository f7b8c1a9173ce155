/* hp_malloc at one place in a program. HP_MALLOC is its name there, and HP_TYPE what it allocates. */

#define HP_TYPE HP_PASTE(HP_MALLOC, _type)
#define HP_IS_NEW_OBJECT(p, size) (hp_live(p) && \valid((HP_TYPE *)p + (0 .. size / sizeof(HP_TYPE) - 1)) && \
  !\valid_read{Pre}((char *)p))

_Static_assert(__alignof__(HP_TYPE) <= HP_ALIGN, "this type needs a larger HP_ALIGN");

#include "caller.h"
