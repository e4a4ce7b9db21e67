// Copies an area of the input to local memory in rows of PITCH, boundaries applied. This is a template: the includer
// defines $value_t, and $CONVERT(value, f), which makes one of a value of the input.
//
// The columns inside the array have a loop of their own, which a CPU's compiler vectorises.

INLINE void $load_plane(const arguments_t* arguments, const window_t* window, input_value_t outside,
                        const index_t* batch, index_t z, area_t area, int f, local $value_t* plane) {
  index_t at[RANK];
  UNROLL for (int axis = 0; axis < Z; ++axis) at[axis] = batch[axis];
  at[Z] = get_source_index(window, Z, z);
  const int first = clamp(-area.x, (index_t)0, (index_t)area.width);
  const int end = clamp(window->extent[2] - area.x, (index_t)first, (index_t)area.width);
  ROLLED for (int row = ITEM_Y; row < area.height; row += GROUP_SIZE_Y) {
    local $value_t* const elements = plane + row * PITCH;
    if (is_constant_at(window, Z, z) || is_constant_at(window, Y, area.y + row)) {
      for (int column = ITEM_X; column < area.width; column += GROUP_SIZE_X) elements[column] = $CONVERT(outside, f);
      continue;
    }
    at[Y] = get_source_index(window, Y, area.y + row);
    for (index_t column = first + ITEM_X; column < end; column += GROUP_SIZE_X) {
      at[X] = area.x + column;
      const input_value_t value = input_load(arguments, at);
      elements[column] = $CONVERT(value, f);
    }
    ROLLED for (int edge = ITEM_X; edge < area.width - (end - first); edge += GROUP_SIZE_X) {
      const int column = edge < first ? edge : edge + (end - first);
      at[X] = get_source_index(window, X, area.x + column);
      const input_value_t value = is_constant_at(window, X, area.x + column) ? outside : input_load(arguments, at);
      elements[column] = $CONVERT(value, f);
    }
  }
}
