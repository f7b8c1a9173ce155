/* The lab driver's settings that hand-ins use. */
#ifndef LAB_CONFIG_H
#define LAB_CONFIG_H

#ifndef ALIGNMENT
#define ALIGNMENT (HEAPPROOF_LAB >= 2016 ? 16 : 8)
#endif

#define MAX_HEAP ((HEAPPROOF_LAB >= 2015 ? 100 : 20) << 20)

#endif
