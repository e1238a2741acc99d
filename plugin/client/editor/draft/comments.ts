import { isMap, isNode, isScalar, isSeq, type Node, parseDocument } from 'yaml'

type Commented = Pick<Node, 'comment' | 'commentBefore'>

function copyComments(from: Commented, to: Commented): void {
  to.commentBefore = from.commentBefore
  to.comment = from.comment
}

function carry(from: unknown, to: unknown): void {
  if (!isNode(from) || !isNode(to)) return
  copyComments(from, to)
  // JavaScript rounds a very long number. One that was not edited gets its digits back.
  const long = isScalar(from) && from.type === 'PLAIN' && /^-?\d{16,}$/.test(String(from.value))
  if (long && isScalar(to) && to.type === 'PLAIN' && Number(from.value) === Number(to.value)) to.value = from.value
  if (isSeq(from) && isSeq(to)) for (const [index, item] of to.items.entries()) carry(from.items[index], item)
  if (!isMap(from) || !isMap(to)) return
  const before = new Map(from.items.map((pair, place) => [String(pair.key), { pair, place }]))
  const added = to.items.filter(({ key }) => !before.has(String(key)))
  const renamed = added.length === 1 && to.items.length === from.items.length
  const gone = renamed ? from.items.find(({ key }) => !to.has(key)) : undefined
  for (const { key, value } of to.items) {
    const old = before.get(String(key))?.pair ?? gone
    carry(old?.key, key)
    carry(old?.value, value)
  }
  // JavaScript moves keys such as `1` to the front, and the order of steps has a meaning.
  if (!to.items.some(({ key }) => /^\d+$/.test(String(key)))) return
  const placeOf = ({ key }: { key: unknown }) => before.get(String(key))?.place ?? before.size
  to.items.sort((a, b) => placeOf(a) - placeOf(b))
}

/** `printed`, with what only the text `written` could hold: comments, long numbers, the order of numeric keys. */
export function carryOver(written: string, printed: string): string {
  // Under this schema every scalar is text, so none is read or printed anew.
  const read = (text: string) => parseDocument(text, { schema: 'failsafe' })
  const [from, to] = [read(written), read(printed)]
  copyComments(from, to)
  carry(from.contents, to.contents)
  return to.toString({ lineWidth: 0, flowCollectionPadding: false })
}
