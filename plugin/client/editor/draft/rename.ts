// Giving steps new ids, in every place that names them.
import { allPorts, type Flow, type Step } from '../../../protocol.generated.ts'
import { isObject } from '../../shared/index.ts'
import { stepsOf } from './graph.ts'

type Names = ReadonlyMap<string, string>

/** An id that placeholders can name. A number is left out, as JavaScript would reorder the steps. */
export const isUsableId = (id: string): boolean => /^(?!\d+$)(?:[\w-]|[^\p{ASCII}\s])+$/u.test(id)

/** How an expression reads a key. */
export const member = (key: string): string =>
  /^[\p{ID_Start}_]\p{ID_Continue}*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`

const PLACEHOLDER = /(?<=\{ *up\.)[^\s.{}]+(?=(?:\.[^\s{}]*)? *\})/g
/** A raw block, doubled braces or a path in single ones. */
const IN_TEXT = /\{%\s*raw\s*%\}[\s\S]*?\{%\s*endraw\s*%\}|\{\{(?!\{)(?:[^{}]|\{[^{}]*\})*\}\}|\{[^{}]*\}/g
/** Before a filter, a path is written as in single braces. */
const FILTERED_PATH = /^(\{\{\s*up\.)([^\s.{}|[]+)(?=(?:\.[^\s{}|[]*)?\s*(?:\||\}\}))/
const BARE_PATH = /(?<=^\s*up\.)[^.{}]+?(?=\.|\s*$)/
/** A read of `up`, or a string, which is matched only to be passed over. */
const IN_EXPRESSION =
  /(?<![\p{ID_Continue}.])up(?:\.(\p{ID_Continue}+)|\[\s*(["'])(.*?)\2\s*\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/gu

const NAMING = new Set<string>([...allPorts, 'of', 'from'])
const LITERAL = new Set(['kind', 'title', 'constants', 'schema', 'form', 'regex', 'contains', 'marker'])

function mapValues(record: object, change: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value)
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change))
  return isObject(value) ? mapValues(value, (item) => mapTexts(item, change)) : value
}

export function renameSteps(flow: Flow, names: Names): Flow {
  const renamed = (id: string) => names.get(id) ?? id
  const inExpression = (text: string) =>
    text.replace(IN_EXPRESSION, (written, dotted?: string, _quote?: string, quoted?: string) => {
      const id = dotted ?? quoted
      return id !== undefined && names.has(id) ? `up${member(renamed(id))}` : written
    })
  const inBraces = (written: string): string => {
    if (written.startsWith('{%')) return written
    if (!written.startsWith('{{')) return written.replace(PLACEHOLDER, renamed)
    const [path = '', opening, id] = FILTERED_PATH.exec(written) ?? []
    const rest = inExpression(written.slice(path.length)).replace(PLACEHOLDER, renamed)
    return id === undefined ? rest : `${opening}${renamed(id)}${rest}`
  }
  const inText = (text: string) => text.replace(IN_TEXT, inBraces)
  const inMapping = (value: unknown) =>
    mapTexts(typeof value === 'string' ? value.replace(BARE_PATH, renamed) : value, inText)
  const inField = (value: unknown, field: string): unknown => {
    if (LITERAL.has(field)) return value
    if (NAMING.has(field)) return mapTexts(value, renamed)
    if (field === 'expr' || field === 'items') return mapTexts(value, inExpression)
    if (isObject(value) && ['if', 'until', 'do'].includes(field)) return mapValues(value, inField)
    if (isObject(value) && ['mappings', 'inputs'].includes(field)) return mapValues(value, inMapping)
    return mapTexts(value, inText)
  }
  const steps = Object.entries(stepsOf(flow)).map(([id, step]) => [renamed(id), mapValues(step, inField) as Step])
  return { ...flow, start: mapTexts(flow.start, renamed) as Flow['start'], steps: Object.fromEntries(steps) }
}
