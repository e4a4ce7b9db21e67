// Stores an expression whose large operands lie in another order than the output.

#include "map/tile_read.cl"

#define compute_result compute_value
#include "map/tile_write.cl"
