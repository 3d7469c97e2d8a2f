/* dlpack-gen: begin constants */
/** `PAINT_MAJOR`. */
#define PAINT_MAJOR 1
/** Not dry. */
#define PAINT_FLAG_WET 8
/** `PAINT_MOST_COATS`. */
#define PAINT_MOST_COATS (-4)
/* dlpack-gen: end */

enum Hues {
  // dlpack-gen: begin Hue members owner=acme case=upper prefix=HUE_
  /** Ours. */
  HUE_BRAND = 100,
  // dlpack-gen: end
};
