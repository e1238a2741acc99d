// Edits any JSON value through ordinary controls.
import { Braces, Brackets, CircleSlash, Hash, Plus, ToggleLeft, Type, X } from 'lucide-react'
import { type ComponentType, createContext, type ReactNode, useContext, useRef, useState } from 'react'
import { isLongNumber, parseExact } from '../../numbers.ts'
import type { JsonValue } from '../../protocol.generated.ts'
import { Button, IconButton } from './buttons.tsx'
import { ExactNumberInput, Input, Switch, Textarea } from './inputs.tsx'
import { Menu } from './menu.tsx'
import { common, phrases } from './words.ts'

export type JsonObject = Record<string, JsonValue>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isLongNumber(value)

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {})

export const typeLabel = phrases({
  string: ['Text', '文本'],
  number: ['Number', '数字'],
  integer: ['Whole number', '整数'],
  boolean: ['Yes or no', '是 / 否'],
  array: ['List', '列表'],
  object: ['Group of fields', '字段组'],
  null: ['Nothing', '空值'],
})

const t = phrases({
  name: ['Name', '名称'],
  value: ['Value', '值'],
  type: ['Type of value', '值的类型'],
  taken: ['“{name}” is already in use', '“{name}”已被使用'],
  blank: ['A name cannot be blank', '名称不能为空'],
})

const TYPES = { string: Type, number: Hash, boolean: ToggleLeft, array: Brackets, object: Braces, null: CircleSlash }
type ValueType = keyof typeof TYPES

function typeOf(value: JsonValue): ValueType {
  if (value === null) return 'null'
  if (isLongNumber(value)) return 'number'
  return Array.isArray(value) ? 'array' : (typeof value as ValueType)
}

function convert(value: JsonValue, type: ValueType): JsonValue {
  if (typeOf(value) === type) return value
  const text = typeof value === 'object' && !isLongNumber(value) ? '' : String(value)
  return {
    string: text,
    number: /^-?[1-9]\d{0,18}$/.test(text) ? parseExact<JsonValue>(text) : Number(text) || 0,
    boolean: text === 'true',
    array: text ? [value] : [],
    object: {},
    null: null,
  }[type]
}

export interface Editing<Value> {
  value: Value
  onChange(value: Value): void
}

type TextLeaf = ComponentType<Editing<string> & { 'aria-label': string }>

/** The control for each text inside a value. The flow editor puts in one that completes placeholders. */
export const TextLeafContext = createContext<TextLeaf>((props) => <Textarea rows={1} {...props} />)

interface NameInputProps extends Editing<string> {
  taken: readonly string[]
  className?: string
  'aria-label'?: string
  /** Rename only on Enter or on leaving, not at each key. */
  whenDone?: boolean
}

/** A name that must stay unique. A clash is shown, and is never passed on. */
export function NameInput({ value, taken, onChange, whenDone, ...rest }: NameInputProps): ReactNode {
  const [typed, setTyped] = useState<string>()
  const isFree = (name: string) => name !== '' && !taken.includes(name)
  const clashes = typed !== undefined && typed !== value && !isFree(typed)
  const finish = () => {
    if (whenDone && typed !== undefined && isFree(typed)) onChange(typed)
    setTyped(undefined)
  }
  return (
    <>
      <Input
        mono
        {...rest}
        {...(clashes && { 'aria-invalid': true })}
        value={typed ?? value}
        onChange={(name) => {
          setTyped(name)
          if (!whenDone && isFree(name)) onChange(name)
        }}
        onBlur={finish}
        onKeyDown={(event) => event.key === 'Enter' && !event.nativeEvent.isComposing && !clashes && finish()}
      />
      {clashes && (
        <div role="alert" className="tw-field-note tw-field-error">
          {typed ? t('taken', { name: typed }) : t('blank')}
        </div>
      )}
    </>
  )
}

/** The first of `base`, `base2`, `base3`... that is not taken. */
export function freeName(base: string, isTaken: (name: string) => boolean): string {
  let name = base
  for (let number = 2; isTaken(name); number++) name = `${base}${number}`
  return name
}

/** A copy with one key renamed in place. */
export const renameKey = <Value,>(record: Record<string, Value>, from: string, to: string): Record<string, Value> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key === from ? to : key, value]))

export const withoutKey = <Value,>(record: Record<string, Value>, name: string): Record<string, Value> =>
  Object.fromEntries(Object.entries(record).filter(([key]) => key !== name))

export const AddButton = ({ label = common('add'), onClick }: { label?: string; onClick(): void }): ReactNode => (
  <Button small icon={Plus} onClick={onClick}>
    {label}
  </Button>
)

export const RemoveButton = ({ onClick }: { onClick(): void }): ReactNode => (
  <IconButton small icon={X} label={common('remove')} onClick={onClick} />
)

interface ListEditorProps<Item> extends Editing<Item[]> {
  blank: Item
  addLabel?: string
  children(item: Item, onChange: (item: Item) => void): ReactNode
}

export const ListEditor = <Item,>({ value, onChange, blank, addLabel, children }: ListEditorProps<Item>): ReactNode => (
  <div className="tw-rows">
    {value.map((item, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: an item has no identity but its place
      <div key={index} className="tw-entry">
        {children(item, (next) => onChange(value.with(index, next)))}
        <RemoveButton onClick={() => onChange(value.toSpliced(index, 1))} />
      </div>
    ))}
    <AddButton label={addLabel} onClick={() => onChange([...value, blank])} />
  </div>
)

function Cells({ value, onChange, untyped }: Editing<JsonValue> & { untyped?: boolean }): ReactNode {
  const Text = useContext(TextLeafContext)
  // Going back to a type brings back what it held, unless the value has been edited since.
  const switched = useRef<{ to: string; earlier: Partial<Record<ValueType, JsonValue>> }>(undefined)
  const switchTo = (type: ValueType): void => {
    const kept = switched.current?.to === JSON.stringify(value) ? switched.current.earlier : {}
    const earlier = { ...kept, [typeOf(value)]: value }
    const next = earlier[type] ?? convert(value, type)
    switched.current = { to: JSON.stringify(next), earlier }
    onChange(next)
  }
  const items = Object.entries(TYPES).map(([type, icon]) => ({
    icon,
    label: typeLabel(type as ValueType),
    onSelect: () => switchTo(type as ValueType),
  }))
  const nested = isObject(value) || Array.isArray(value)
  return (
    <>
      <div className="tw-entry-value">
        {typeof value === 'string' && <Text aria-label={t('value')} value={value} onChange={onChange} />}
        {typeOf(value) === 'number' && (
          <ExactNumberInput aria-label={t('value')} value={value} onChange={(next) => onChange(next ?? 0)} />
        )}
        {typeof value === 'boolean' && <Switch label={String(value)} checked={value} onChange={onChange} />}
        {(nested || value === null) && <span className="tw-faint">{typeLabel(typeOf(value))}</span>}
      </div>
      {nested && (
        <div className="tw-entry-nested">
          {Array.isArray(value) ? (
            <ItemsEditor value={value} onChange={onChange} />
          ) : (
            <MapEditor value={value} onChange={onChange} />
          )}
        </div>
      )}
      {!untyped && <Menu label={t('type')} icon={TYPES[typeOf(value)]} items={items} />}
    </>
  )
}

/** With `untyped`, what is added is text, and no other type is offered. */
export const ItemsEditor = ({ untyped, ...list }: Editing<JsonValue[]> & { untyped?: boolean }): ReactNode => (
  <ListEditor<JsonValue> {...list} blank="">
    {(item, onChange) => <Cells value={item} onChange={onChange} untyped={untyped} />}
  </ListEditor>
)

export function MapEditor({ value, onChange, untyped }: Editing<JsonObject> & { untyped?: boolean }): ReactNode {
  const names = Object.keys(value)
  return (
    <div className="tw-rows">
      {Object.entries(value).map(([name, item], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the name changes while it is typed
        <div key={index} className="tw-entry">
          <NameInput
            className="tw-entry-key"
            aria-label={t('name')}
            value={name}
            taken={names}
            onChange={(next) => onChange(renameKey(value, name, next))}
          />
          <Cells value={item} untyped={untyped} onChange={(next) => onChange({ ...value, [name]: next })} />
          <RemoveButton onClick={() => onChange(withoutKey(value, name))} />
        </div>
      ))}
      <AddButton onClick={() => onChange({ ...value, [freeName('name', (name) => names.includes(name))]: '' })} />
    </div>
  )
}

export const ValueEditor = (props: Editing<JsonValue>): ReactNode => (
  <div className="tw-entry">
    <Cells {...props} />
  </div>
)
