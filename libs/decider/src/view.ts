/** Plain data that may be read and not changed, at any depth. It costs nothing at run time. */
export type View<Data> =
  Data extends ReadonlyMap<infer Key, infer Value>
    ? ReadonlyMap<Key, View<Value>>
    : Data extends ReadonlySet<infer Item>
      ? ReadonlySet<View<Item>>
      : Data extends object
        ? { readonly [Field in keyof Data]: View<Data[Field]> }
        : Data;
