/** A job, or a part of one, as plain values. */
export type Data = undefined | null | boolean | number | string | Data[] | Fields;
export type Fields = { [name: string]: Data };
export type Path = (string | number)[];

export const isFields = (data: Data): data is Fields => typeof data === "object" && data !== null && !Array.isArray(data);
export const isScalar = (data: Data) => typeof data !== "object" || data === null;
export const fieldsOf = (data: Data): Fields => (isFields(data) ? data : {});
export const same = (a: Data, b: Data) => JSON.stringify(a) === JSON.stringify(b);

/** A job may write a list of one as its item. */
export const listOf = (data: Data): Data[] => (Array.isArray(data) ? data : data == null ? [] : [data]);

export const getIn = (data: Data, path: Path): Data =>
  path.reduce<Data>((part, step) => (isScalar(part) ? undefined : (part as Fields)[step]), data);

/** Gives a copy with the value at the path. Undefined removes what is there. */
export function setIn(data: Data, [step, ...rest]: Path, value: Data): Data {
  if (step === undefined) return value;
  const changed = setIn(getIn(data, [step]), rest, value);
  if (Array.isArray(data))
    return changed === undefined ? data.toSpliced(Number(step), 1) : data.toSpliced(Number(step), 1, changed);
  const fields = { ...fieldsOf(data), [step]: changed };
  if (changed === undefined) delete fields[step];
  return fields;
}

export const moved = (list: Data[], from: number, to: number) => list.toSpliced(from, 1).toSpliced(to, 0, list[from]);
