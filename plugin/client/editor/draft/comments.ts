import { isMap, isNode, isSeq, type Node, parseDocument } from 'yaml'

type Commented = Pick<Node, 'comment' | 'commentBefore'>

function copyComments(from: Commented, to: Commented): void {
  to.commentBefore = from.commentBefore
  to.comment = from.comment
}

function carry(from: unknown, to: unknown): void {
  if (!isNode(from) || !isNode(to)) return
  copyComments(from, to)
  if (isSeq(from) && isSeq(to)) for (const [index, item] of to.items.entries()) carry(from.items[index], item)
  if (!isMap(from) || !isMap(to)) return
  const before = new Map(from.items.map((pair, place) => [String(pair.key), { pair, place }]))
  for (const { key, value } of to.items) {
    const old = before.get(String(key))?.pair
    carry(old?.key, key)
    carry(old?.value, value)
  }
  // JavaScript moves keys such as `1` to the front, and the order of steps has a meaning.
  if (!to.items.some(({ key }) => /^\d+$/.test(String(key)))) return
  const placeOf = ({ key }: { key: unknown }) => before.get(String(key))?.place ?? before.size
  to.items.sort((a, b) => placeOf(a) - placeOf(b))
}

/** `printed`, with what only the text `written` could hold: its comments, and the order of its numeric keys. */
export function carryOver(written: string, printed: string): string {
  const [from, to] = [parseDocument(written), parseDocument(printed)]
  copyComments(from, to)
  carry(from.contents, to.contents)
  return to.toString({ lineWidth: 0, flowCollectionPadding: false })
}
