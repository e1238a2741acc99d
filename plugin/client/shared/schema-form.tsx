// A form made from one JSON Schema a field. It only asks for what is missing: the engine checks the values.
import { type ReactNode, useState } from 'react'
import type { JsonValue } from '../../protocol.generated.ts'
import { Confirm } from './dialog.tsx'
import { ExactNumberInput, Field, Select, Switch, Textarea } from './inputs.tsx'
import { asObject, isObject, type JsonObject, ListEditor, MapEditor, ValueEditor, withoutKey } from './value-editor.tsx'
import { phrases } from './words.ts'

const t = phrases({
  required: ['Fill this in', '请填写此项'],
  optional: ['{name} (optional)', '{name}（可选）'],
  newInputs: ['The edited flow takes new inputs', '修改后的流程需要新的输入'],
  choose: ['Choose…', '请选择…'],
})

const asText = (value: JsonValue | undefined): string =>
  typeof value === 'string' ? value : (JSON.stringify(value) ?? '')

export const isOptional = (schema: JsonObject): boolean => 'default' in schema || schema.required === false

/** What an untouched control stands for, where that is a value at all. */
function blankOf(schema: JsonObject): JsonValue | undefined {
  if (isOptional(schema)) return schema.default
  return new Map<unknown, JsonValue>([
    ['boolean', false],
    ['array', []],
    ['object', {}],
  ]).get(schema.type)
}

interface SchemaInputProps {
  schema: JsonObject
  value: JsonValue | undefined
  onChange(value: JsonValue | undefined): void
  /** Names the control when no `Field` does. */
  'aria-label'?: string
}

export function SchemaInput({ schema, value, onChange, ...named }: SchemaInputProps): ReactNode {
  const choices = schema.enum
  if (Array.isArray(choices)) {
    const options = choices.map((choice, index) => ({ value: String(index), label: asText(choice) }))
    const chosen = choices.findIndex((choice) => JSON.stringify(choice) === JSON.stringify(value))
    return (
      <Select
        {...named}
        value={String(chosen)}
        options={[{ value: '-1', label: t('choose') }, ...options]}
        onChange={(index) => onChange(choices[Number(index)])}
      />
    )
  }
  switch (schema.type) {
    case 'string':
      return <Textarea {...named} value={asText(value)} onChange={onChange} />
    case 'number':
    case 'integer':
      return <ExactNumberInput {...named} value={value} onChange={onChange} />
    case 'boolean':
      return <Switch label={named['aria-label'] ?? ''} checked={value === true} onChange={onChange} />
    case 'array': {
      const items = asObject(schema.items)
      return (
        <ListEditor value={Array.isArray(value) ? value : []} onChange={onChange} blank={blankOf(items) ?? ''}>
          {(item, change) => (
            <div className="tw-entry-value">
              <SchemaInput
                aria-label={named['aria-label']}
                schema={items}
                value={item}
                onChange={(next) => change(next ?? null)}
              />
            </div>
          )}
        </ListEditor>
      )
    }
    case 'object': {
      const values = asObject(value)
      if (!isObject(schema.properties)) return <MapEditor value={values} onChange={onChange} />
      return (
        <div className="tw-card">
          <SchemaForm form={{ schemas: schema.properties, values, missing: [], setValues: onChange }} />
        </div>
      )
    }
    default:
      return <ValueEditor value={value ?? ''} onChange={onChange} />
  }
}

interface FormState {
  schemas: JsonObject
  values: JsonObject
  missing: string[]
  setValues(values: JsonObject): void
}

export interface SchemaFormState extends FormState {
  /** The values; or, if some are missing, nothing, and the form shows which. */
  read(): JsonObject | undefined
}

export function useSchemaForm(schemas: JsonObject = {}, initial: JsonObject = {}): SchemaFormState {
  const [edited, setValues] = useState<JsonObject>()
  const [tried, setTried] = useState(false)
  const fields = Object.entries(schemas).map(([name, schema]) => ({ name, schema: asObject(schema) }))
  const values: JsonObject =
    edited ??
    Object.fromEntries(
      fields.flatMap(({ name, schema }) => {
        const value = Object.hasOwn(initial, name) ? initial[name] : blankOf(schema)
        return value === undefined ? [] : [[name, value]]
      }),
    )
  const missing = fields
    .filter(({ name, schema }) => !isOptional(schema) && (values[name] ?? '') === '')
    .map(({ name }) => name)
  const read = () => {
    setTried(true)
    return missing.length ? undefined : values
  }
  return { schemas, values, setValues, missing: tried ? missing : [], read }
}

export function SchemaForm({ form: { schemas, values, missing, setValues } }: { form: FormState }): ReactNode {
  return (
    <div className="tw-stack">
      {Object.entries(schemas).map(([name, written]) => {
        const schema = asObject(written)
        const title = asText(schema.title) || name
        const hint = asText(schema.description)
        const single = 'enum' in schema || ['string', 'number', 'integer'].includes(asText(schema.type))
        const input = (
          <SchemaInput
            key={name}
            aria-label={single ? undefined : title}
            schema={schema}
            value={values[name]}
            onChange={(value) =>
              setValues(value === undefined ? withoutKey(values, name) : { ...values, [name]: value })
            }
          />
        )
        return schema.type === 'boolean' && !single ? (
          <div key={name} className="tw-field">
            {input}
            {hint && <div className="tw-field-note">{hint}</div>}
          </div>
        ) : (
          <Field
            key={name}
            group={!single}
            label={isOptional(schema) ? t('optional', { name: title }) : title}
            hint={hint}
            error={missing.includes(name) && t('required')}
          >
            {input}
          </Field>
        )
      })}
    </div>
  )
}

interface InputsDialogProps {
  title: string
  action: string
  schemas: JsonObject
  initial?: JsonObject
  onSubmit(values: JsonObject): unknown
  onClose(): void
}

export function InputsDialog({ schemas, initial, onSubmit, ...dialog }: InputsDialogProps): ReactNode {
  const form = useSchemaForm(schemas, initial)
  const submit = () => {
    const values = form.read()
    return values ? onSubmit(values) : false
  }
  return (
    <Confirm {...dialog} onConfirm={submit}>
      <SchemaForm form={form} />
    </Confirm>
  )
}

/** Asks for the inputs that an edited flow takes and its run was not given. Nothing, if there are none. */
export const NewInputs = ({ form }: { form: FormState }): ReactNode =>
  Object.keys(form.schemas).length > 0 && (
    <section className="tw-card tw-stack" aria-label={t('newInputs')}>
      <h3>{t('newInputs')}</h3>
      <SchemaForm form={form} />
    </section>
  )
