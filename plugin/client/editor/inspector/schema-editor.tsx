// Describes inputs, form fields and replies without anyone writing JSON Schema. Keywords it does not know are kept.
import type { ReactNode } from 'react'
import type { JsonValue } from '../../../protocol.generated.ts'
import {
  AddButton,
  asObject,
  type Editing,
  Field,
  freeName,
  Input,
  isOptional,
  type JsonObject,
  ListEditor,
  NameInput,
  phrases,
  RemoveButton,
  renameKey,
  SchemaInput,
  Select,
  Switch,
  typeLabel,
  withoutKey,
} from '../../shared/index.ts'
import { useEditor } from '../workbench.ts'
import { asList, asText } from './controls.tsx'
import type { Control } from './fields.tsx'
import { useSwitching } from './switching.ts'

const t = phrases({
  name: ['Name', '名称'],
  type: ['Type', '类型'],
  description: ['Description', '说明'],
  choice: ['One of a list', '单选'],
  choices: ['Choices', '选项'],
  any: ['Anything', '任意'],
  items: ['Each item is', '每一项的类型'],
  optional: ['Optional', '可选'],
  default: ['Default value', '默认值'],
  add: ['Add field', '添加字段'],
})

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object'] as const
const BLANKS: JsonObject = { string: '', number: 0, integer: 0, boolean: false, array: [], object: {} }

function TypeSelect({ value, onChange }: Editing<JsonObject>): ReactNode {
  const options = [
    ...TYPES.map((type) => ({ value: type, label: typeLabel(type) })),
    { value: 'choice', label: t('choice') },
    { value: '', label: t('any') },
  ]
  const current = value.enum ? 'choice' : String(value.type ?? '')
  const switchTo = useSwitching<JsonObject>()
  const change = (type: string) => {
    // What was said about the old type does not fit the new one.
    const { title, description, ...ofType } = value
    const blank: JsonObject = type === 'choice' ? { type: 'string', enum: [''] } : type ? { type } : {}
    onChange({
      ...(switchTo(current, ofType, type) ?? blank),
      ...(title && { title }),
      ...(description && { description }),
    })
  }
  return (
    <Select aria-label={t('type')} className="tw-entry-value" value={current} options={options} onChange={change} />
  )
}

/** What a type needs beyond its name. */
function TypeDetails({ value, onChange }: Editing<JsonObject>): ReactNode {
  if (value.enum) {
    return (
      <ListEditor value={asList(value.enum)} blank="" onChange={(next) => onChange({ ...value, enum: next })}>
        {(item, change) => (
          <Input className="tw-entry-value" aria-label={t('choices')} value={String(item)} onChange={change} />
        )}
      </ListEditor>
    )
  }
  if (value.type === 'array') {
    const items = { value: asObject(value.items), onChange: (next: JsonObject) => onChange({ ...value, items: next }) }
    return (
      <Field group label={t('items')}>
        <div className="tw-entry">
          <TypeSelect {...items} />
        </div>
        <TypeDetails {...items} />
      </Field>
    )
  }
  if (value.type !== 'object') return null
  return (
    <Properties
      schemas={asObject(value.properties)}
      required={asList<string>(value.required)}
      onChange={(properties, required = []) => onChange({ ...value, properties, required })}
    />
  )
}

interface PropertiesProps {
  schemas: JsonObject
  /** Inside a schema. Inputs and form fields have no such list: there, each says itself that it is optional. */
  required?: string[]
  onChange(schemas: JsonObject, required?: string[]): void
  /** For names that are read elsewhere. It is called once the name is typed, in place of `onChange`. */
  onRename?(name: string, next: string): void
}

function Properties({ schemas, required, onChange, onRename }: PropertiesProps): ReactNode {
  const names = Object.keys(schemas)
  const switchTo = useSwitching<JsonValue | undefined>()
  const add = () => {
    const name = freeName('field', (taken) => names.includes(taken))
    onChange({ ...schemas, [name]: { type: 'string' } }, required && [...required, name])
  }
  return (
    <div className="tw-rows">
      {names.map((name, index) => {
        const schema = asObject(schemas[name])
        const set = (next: JsonObject) => onChange({ ...schemas, [name]: next }, required)
        const others = required?.filter((other) => other !== name)
        const blank = asList(schema.enum)[0] ?? BLANKS[asText(schema.type)] ?? ''
        const setOptional = (optional: boolean) => {
          const earlier = switchTo(`${!optional} ${name}`, schema.default, `${optional} ${name}`)
          if (others) onChange(schemas, optional ? others : [...others, name])
          else if (optional) set({ ...schema, default: earlier ?? blank })
          else set(withoutKey(schema.required === false ? withoutKey(schema, 'required') : schema, 'default'))
        }
        const rename = (next: string) =>
          onChange(
            renameKey(schemas, name, next),
            required?.map((other) => (other === name ? next : other)),
          )
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: the name changes while it is typed
          <div key={index} className="tw-rows tw-nest">
            <div className="tw-entry">
              <NameInput
                className="tw-entry-value"
                aria-label={t('name')}
                value={name}
                taken={names}
                whenDone={!!onRename}
                onChange={onRename ? (next) => onRename(name, next) : rename}
              />
              <TypeSelect value={schema} onChange={set} />
              <RemoveButton onClick={() => onChange(withoutKey(schemas, name), others)} />
            </div>
            <Input
              aria-label={t('description')}
              placeholder={t('description')}
              value={asText(schema.description)}
              onChange={(description) =>
                set(description ? { ...schema, description } : withoutKey(schema, 'description'))
              }
            />
            <TypeDetails value={schema} onChange={set} />
            <Switch
              label={t('optional')}
              checked={required ? !required.includes(name) : isOptional(schema)}
              onChange={setOptional}
            />
            {!required && 'default' in schema && (
              <Field group label={t('default')}>
                <SchemaInput
                  aria-label={t('default')}
                  schema={schema}
                  value={schema.default ?? undefined}
                  onChange={(next) => set({ ...schema, default: next ?? null })}
                />
              </Field>
            )}
          </div>
        )
      })}
      <AddButton label={t('add')} onClick={add} />
    </div>
  )
}

/** A schema for each name. */
export const namedSchemas: Control = {
  labelling: 'group',
  View: ({ value, onChange }) => (
    <Properties schemas={asObject(value)} onChange={(next) => onChange(Object.keys(next).length ? next : undefined)} />
  ),
}

/** A flow's inputs, which its steps read by name. */
export const inputSchemas: Control = {
  labelling: 'group',
  View({ value, onChange }) {
    const { bench } = useEditor()
    return (
      <Properties
        schemas={asObject(value)}
        onChange={(next) => onChange(Object.keys(next).length ? next : undefined)}
        onRename={(name, next) => bench.rename({ inputs: { [name]: next } })}
      />
    )
  },
}

export const oneSchema: Control = {
  labelling: 'group',
  View: ({ value, onChange }) => (
    <>
      <div className="tw-entry">
        <TypeSelect value={asObject(value)} onChange={onChange} />
      </div>
      <TypeDetails value={asObject(value)} onChange={onChange} />
    </>
  ),
}
