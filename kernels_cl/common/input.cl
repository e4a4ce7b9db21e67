// A kernel's main expression, with the functions of load.cl. The kernel's vectors are that expression's.

#include <input>

#define VECTOR_WIDTH INPUT_WIDTH
#define VECTOR_AXIS INPUT_AXIS
#define EACH_LANE FOR_LANES(VECTOR_WIDTH)
