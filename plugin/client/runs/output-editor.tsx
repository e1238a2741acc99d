import { type ReactNode, useMemo, useState } from 'react'
import { parseExact } from '../../numbers.ts'
import type { GetVisit, JsonValue } from '../../protocol.generated.ts'
import {
  FaultNotice,
  Field,
  isObject,
  MapEditor,
  Spinner,
  Textarea,
  useSnapshot,
  ValueEditor,
} from '../shared/index.ts'
import { t } from './words.ts'

/** Beyond this, a control for each value is slower to draw and to read than the JSON. */
const MOST_CONTROLS = 200

const countValues = (value: JsonValue): number =>
  typeof value === 'object' && value
    ? Object.values(value).reduce<number>((sum, part) => sum + countValues(part), 1)
    : 1

/** Edits a visit's output, which is fetched only once `wanted`. `read` gives nothing until it is there. */
export function useOutputEditor(
  address: GetVisit,
  wanted: boolean,
): { view: ReactNode; read(): JsonValue | undefined } {
  const { value: data, error } = useSnapshot('visit.get', wanted ? address : null)
  const initial = useMemo(() => {
    const value = data && (data.output ?? { text: '' })
    return { value, json: value && countValues(value) > MOST_CONTROLS ? JSON.stringify(value, null, 2) : undefined }
  }, [data])
  const [edited, setEdited] = useState<{ value?: JsonValue; json?: string }>()
  const { value, json } = edited ?? initial
  const read = () => (json === undefined ? value : parseExact<JsonValue>(json))
  if (!data) return { view: error ? <FaultNotice fault={error} /> : <Spinner />, read }

  const onChange = (next: JsonValue) => setEdited({ value: next })
  const controls =
    isObject(initial.value) && isObject(value) ? (
      <MapEditor value={value} onChange={onChange} />
    ) : (
      <ValueEditor value={value ?? null} onChange={onChange} />
    )
  const view = (
    <Field label={t('output')} group={json === undefined}>
      {json === undefined ? controls : <Textarea mono value={json} onChange={(next) => setEdited({ json: next })} />}
    </Field>
  )
  return { view, read }
}
