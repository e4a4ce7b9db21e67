// A rank filter whose window is too large for local memory: each work-item reads its own from the input.
// Parameters: space, output_count.

#include "common/epilogue.cl"
#include "filter/neighbours.cl"
#include <rank>

KERNEL stencil_direct(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  if (get_global_id(0) < output_count) {
    index_t at[RANK];
    unravel(&space, get_global_id(0), 0, RANK, at);
    const neighbours_t around = {arguments, &window, at, outside};
    store(&epilogue, locate_output(&epilogue, at, RANK), from_tile_value(select_rank(&around)));
  }
  finish_epilogue(&epilogue);
}
