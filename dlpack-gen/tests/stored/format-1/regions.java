class Regions {
  // dlpack-gen: begin Hue constants owner=paint case=pascal
  /** Like <code>blood</code>. */
  public static final int DeepRed = 1;
  // dlpack-gen: end

  static {
    // dlpack-gen: begin Hue names map=byValue case=spec
    byValue.put(1, "kHueDeepRed");
    byValue.put(10, "kHueTeal");
    byValue.put(100, "kHueAcme");
    // dlpack-gen: end
    // dlpack-gen: begin Hue numbers case=snake
    map.put("red", 1);
    map.put("sea", 10);
    map.put("brand", 100);
    // dlpack-gen: end
  }
}
