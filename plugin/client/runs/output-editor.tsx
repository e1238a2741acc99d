import { type ReactNode, useState } from 'react'
import type { JsonValue } from '../../protocol.generated.ts'
import { Field, isObject, MapEditor, Textarea, ValueEditor } from '../shared/index.ts'
import { t } from './words.ts'

/** Beyond this, a control for each value is slower to draw and to read than the JSON. */
const MOST_CONTROLS = 200

const countValues = (value: JsonValue): number =>
  typeof value === 'object' && value
    ? Object.values(value).reduce<number>((sum, part) => sum + countValues(part), 1)
    : 1

export function useOutputEditor(initial: JsonValue): { view: ReactNode; read(): JsonValue } {
  const [value, setValue] = useState(initial)
  const [json, setJson] = useState(() =>
    countValues(initial) > MOST_CONTROLS ? JSON.stringify(initial, null, 2) : undefined,
  )
  const controls =
    isObject(initial) && isObject(value) ? (
      <MapEditor value={value} onChange={setValue} />
    ) : (
      <ValueEditor value={value} onChange={setValue} />
    )
  const view = (
    <Field label={t('output')} group={json === undefined}>
      {json === undefined ? controls : <Textarea mono value={json} onChange={setJson} />}
    </Field>
  )
  return { view, read: () => (json === undefined ? value : JSON.parse(json)) }
}
