import { isMap, isNode, isScalar, isSeq, type Node, parseDocument, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml'

type Commented = Pick<Node, 'comment' | 'commentBefore'>

function copyComments(from: Commented, to: Commented): void {
  to.commentBefore = from.commentBefore
  to.comment = from.comment
}

const isPlain = (node: unknown): node is Scalar => isScalar(node) && node.type === 'PLAIN'

const idOf = (step: unknown): unknown => (isMap(step) ? step.get('id') : undefined)
const isStep = (node: unknown): node is YAMLMap => isMap(node) && isScalar(node.get('kind', true))
const isListOfSteps = (node: unknown): node is YAMLSeq =>
  isSeq(node) && node.items.every((item) => isStep(item) && item.has('id'))

/** For each printed step, the place that it had among the written ones, whose ids are `ids`. */
function earlierPlaces(ids: unknown[], to: YAMLSeq): number[] {
  const places = new Map(ids.map((id, place) => [id, place]))
  const kept = new Set(to.items.map(idOf))
  const gone = ids.filter((id) => !kept.has(id))
  const renamed = gone.length === 1 && ids.length === to.items.length ? ids.indexOf(gone[0]) : -1
  return to.items.map((step) => places.get(idOf(step)) ?? renamed)
}

function carrySteps(from: YAMLSeq, to: YAMLSeq, named: YAMLSeq): void {
  for (const [place, earlier] of earlierPlaces(named.items.map(idOf), to).entries()) {
    const [old, step] = [from.items[earlier], to.items[place]]
    // A `next` that the order implies is not printed, but may have a comment.
    const next = isMap(old) ? old.items.find(({ key }) => String(key) === 'next') : undefined
    const implied = idOf(to.items[place + 1]) ?? '[]'
    if (next && isMap(step) && !step.has('next') && String(next.value) === implied) step.add(next)
    carry(old, step, named.items[earlier])
  }
}

/** `named` is `from` as the engine prints it. */
function carry(from: unknown, to: unknown, named?: unknown): void {
  if (!isNode(from) || !isNode(to)) return
  // One step that has been given company is the first of a list.
  if (isStep(from) && isListOfSteps(to)) {
    carry(from, to.items[0], named)
    return
  }
  copyComments(from, to)
  // A number that was not edited gets its spelling back.
  if (isPlain(from) && isPlain(to) && Number(from.value) === Number(to.value) && from.value && to.value)
    to.value = from.value
  if (isSeq(from) && isListOfSteps(to) && isListOfSteps(named)) carrySteps(from, to, named)
  else if (isSeq(from) && isSeq(to)) for (const [index, item] of to.items.entries()) carry(from.items[index], item)
  if (!isMap(from) || !isMap(to)) return
  const namedValues = new Map(isMap(named) ? named.items.map(({ key, value }) => [String(key), value]) : [])
  const before = new Map(from.items.map((pair, place) => [String(pair.key), { pair, place }]))
  const added = to.items.filter(({ key }) => !before.has(String(key)))
  const renamed = added.length === 1 && to.items.length === from.items.length
  const gone = renamed ? from.items.find(({ key }) => !to.has(key)) : undefined
  for (const { key, value } of to.items) {
    const old = before.get(String(key))?.pair ?? gone
    carry(old?.key, key)
    carry(old?.value, value, namedValues.get(String(old?.key)))
  }
  // JavaScript moves keys such as `1` to the front, and the order of steps has a meaning.
  if (!to.items.some(({ key }) => /^\d+$/.test(String(key)))) return
  const placeOf = ({ key }: { key: unknown }) => before.get(String(key))?.place ?? before.size
  to.items.sort((a, b) => placeOf(a) - placeOf(b))
}

/**
 * `printed`, with what only the text `written` could hold: comments, the spelling of numbers, the order of numeric keys.
 * `withIds` is `written` as the engine prints it, where each step of a list has its id.
 */
export function carryOver(written: string, printed: string, withIds = ''): string {
  // Under this schema every scalar is text, so none is read or printed anew.
  const read = (text: string) => parseDocument(text, { schema: 'failsafe' })
  const [from, to] = [read(written), read(printed)]
  copyComments(from, to)
  carry(from.contents, to.contents, read(withIds).contents)
  return to.toString({ lineWidth: 0, flowCollectionPadding: false })
}
