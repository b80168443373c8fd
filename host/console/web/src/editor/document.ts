// The text is the job. Forms read values from it, and change only the nodes whose
// values differ, so comments, order and spelling stay as they were written.
import { isMap, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import type { Document, Node, ScalarTag, Tags, YAMLMap, YAMLSeq } from "yaml";
import { isFields, same, type Data, type Fields, type Path } from "./data";

// A job may leave {{name}} and ${a.b} unquoted. As in the host's parser, two
// noncharacters stand in for their braces, which YAML would take for a map's.
const placeholder = /\{\{ *[A-Za-z_][\w.-]* *\}\}|\$\{[^{}\n"']*\}/g;
const mask = (text: string) => text.replace(placeholder, (found) => found.replaceAll("{", "\uFDD0").replaceAll("}", "\uFDD1"));
const unmask = (text: string) => text.replaceAll("\uFDD0", "{").replaceAll("\uFDD1", "}");

/** An account's number such as 012345678901 must not lose its zero, nor a long one its digits. */
const keepDigits = (tags: Tags): Tags =>
  (tags as ScalarTag[]).map((tag) =>
    /:(int|float)$/.test(tag.tag) ? { ...tag, stringify: (node, ...rest) => node.source ?? tag.stringify!(node, ...rest) } : tag,
  );

const parse = (text: string) => parseDocument(mask(text), { merge: true, customTags: keepDigits });

export interface Reading {
  /** Undefined while the text is not a YAML map. */
  data?: Fields;
  /** Where a part of the job stands in the text. */
  rangeOf: (path: Path) => [from: number, to: number] | undefined;
}

export function read(text: string): Reading {
  const document = parse(text);
  const rangeOf: Reading["rangeOf"] = (path) => {
    const node = document.getIn(path, true);
    return isNode(node) && node.range ? [node.range[0], node.range[1]] : undefined;
  };
  if (document.errors.length > 0) return { rangeOf };
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
      if (typeof node.value === "string") node.value = unmask(node.value);
    },
  });
  try {
    const data: Data = JSON.parse(JSON.stringify(document.toJS() ?? {}));
    return { data: isFields(data) ? data : undefined, rangeOf };
  } catch {
    return { rangeOf }; // An alias leads nowhere, or to itself.
  }
}

/** Gives the text that reads as the data. */
export function write(text: string, data: Data): string {
  const document: Document = parse(text);
  const before = read(text).data;
  if (same(before, data)) return text;
  document.contents = patch(document, document.contents, before, data);
  return unmask(document.toString({ lineWidth: 0, flowCollectionPadding: false }));
}

function patch(document: Document, node: unknown, before: Data, after: Data): Node {
  if (!isNode(node)) return document.createNode(after);
  if (same(before, after)) return node;
  if (isMap(node) && isFields(before) && isFields(after)) return patchMap(document, node, before, after);
  if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) return patchList(document, node, before, after);
  if (Array.isArray(after) && before != null && !Array.isArray(before)) {
    // A list of one was written as its item.
    const list = document.createNode([]) as YAMLSeq;
    list.add(node);
    return patchList(document, list, [before], after);
  }
  const { comment, commentBefore, spaceBefore, anchor } = node;
  return Object.assign(document.createNode(after), { comment, commentBefore, spaceBefore }, anchor && { anchor });
}

function patchMap(document: Document, map: YAMLMap, before: Fields, after: Fields): Node {
  const pairOf = (name: string) => map.items.find(({ key }) => unmask(String(isScalar(key) ? key.value : key)) === name);
  const added = Object.keys(after).filter((name) => !Object.hasOwn(before, name));
  if (map.items.length === 0) map.flow = false;
  for (const name of Object.keys(before)) {
    const pair = pairOf(name);
    if (Object.hasOwn(after, name)) {
      if (pair) pair.value = patch(document, pair.value, before[name], after[name]);
      else if (!same(before[name], after[name])) added.push(name); // It came from a merge key.
    } else if (pair && added.length > 0) {
      const renamed = added.shift()!;
      pair.key = patch(document, pair.key, name, renamed);
      pair.value = patch(document, pair.value, before[name], after[renamed]);
    } else if (pair) {
      map.items.splice(map.items.indexOf(pair), 1);
    }
  }
  const order = Object.keys(after);
  for (const name of added) {
    const next = order
      .slice(order.indexOf(name) + 1)
      .map(pairOf)
      .find(Boolean);
    map.items.splice(next ? map.items.indexOf(next) : map.items.length, 0, document.createPair(name, after[name]));
  }
  return map;
}

/** An item that has only moved keeps its node. The others are paired in order. */
function patchList(document: Document, list: YAMLSeq, before: Data[], after: Data[]): Node {
  if (list.items.length === 0) list.flow = false;
  // The parser gives the first item's comment to the list.
  if (!list.flow && list.commentBefore && isNode(list.items[0])) {
    list.items[0].commentBefore = [list.commentBefore, list.items[0].commentBefore].filter(Boolean).join("\n");
    list.commentBefore = undefined;
  }
  const unused = before.map((value, i) => ({ value, node: list.items[i] }));
  const kept = after.map((value) => {
    const i = unused.findIndex((old) => same(old.value, value));
    return i < 0 ? undefined : unused.splice(i, 1)[0];
  });
  list.items = after.map((value, i) => {
    const old = kept[i] ?? unused.shift();
    return patch(document, old?.node, old?.value, value);
  });
  return list;
}
