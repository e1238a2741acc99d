import {
  type ComponentPropsWithoutRef,
  createContext,
  type ElementType,
  type KeyboardEvent,
  type ReactNode,
  useContext,
  useId,
  useState,
} from 'react'
import { isLongNumber, type LongNumber, parseExact } from '../../numbers.ts'
import type { JsonValue } from '../../protocol.generated.ts'
import { Button } from './buttons.tsx'
import { formatCount } from './format.tsx'
import { classes } from './surface.tsx'
import { phrases } from './words.ts'

/** A browser takes minutes to lay out megabytes in a text box. */
const EDITABLE_CHARS = 100_000

const t = phrases({
  tooLong: [
    '{count} characters: too long to edit here, and kept as they are',
    '共 {count} 个字符，太长无法在此编辑，将原样保留',
  ],
  replace: ['Replace', '替换'],
})

type Controlled<Tag extends ElementType, Value> = Omit<ComponentPropsWithoutRef<Tag>, 'value' | 'onChange'> & {
  value: Value
  onChange(value: NoInfer<Value>): void
}

interface Labelling {
  id?: string
  'aria-labelledby'?: string
  'aria-describedby'?: string
  'aria-invalid'?: boolean
}

const FieldContext = createContext<Labelling>({})

/** The attributes that tie a control to the `Field` around it, unless it has a name of its own. */
export function useLabelling(ownLabel?: string): Labelling {
  const labelling = useContext(FieldContext)
  return ownLabel ? {} : labelling
}

interface FieldProps {
  label: string
  hint?: ReactNode
  error?: ReactNode
  /** It holds several controls, each with its own name. */
  group?: boolean
  children: ReactNode
}

export function Field({ label, hint, error, group, children }: FieldProps): ReactNode {
  const id = useId()
  const note = error || hint
  const labelling = { id, 'aria-labelledby': `${id}label`, 'aria-describedby': `${id}note`, 'aria-invalid': !!error }
  return (
    <div className="tw-field" {...(group && { role: 'group', 'aria-labelledby': `${id}label` })}>
      <label id={`${id}label`} htmlFor={id} className="tw-field-label">
        {label}
      </label>
      <FieldContext.Provider value={group ? {} : labelling}>{children}</FieldContext.Provider>
      {note && (
        <div id={`${id}note`} className={classes('tw-field-note', !!error && 'tw-field-error')}>
          {note}
        </div>
      )}
    </div>
  )
}

export function Input({
  onChange,
  mono,
  className,
  ...rest
}: Controlled<'input', string> & { mono?: boolean }): ReactNode {
  return (
    <input
      className={classes('tw-input', mono && 'tw-mono', className)}
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...useLabelling(rest['aria-label'])}
      {...rest}
    />
  )
}

export function Textarea({
  onChange,
  mono,
  className,
  ...rest
}: Controlled<'textarea', string> & { mono?: boolean }): ReactNode {
  const labelling = useLabelling(rest['aria-label'])
  if (rest.value.length > EDITABLE_CHARS) {
    return (
      <div className="tw-row">
        <span className="tw-grow tw-small tw-faint">{t('tooLong', { count: formatCount(rest.value.length) })}</span>
        <Button small onClick={() => onChange('')}>
          {t('replace')}
        </Button>
      </div>
    )
  }
  return (
    <textarea
      className={classes('tw-input', mono && 'tw-mono', className)}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...labelling}
      {...rest}
    />
  )
}

export const NumberInput = ({ onChange, ...rest }: Controlled<'input', number | undefined>): ReactNode => (
  <DigitsInput {...rest} onChange={(text) => onChange(text === '' ? undefined : Number(text))} />
)

/** For a number in a person's own data, which may be an id too long for JavaScript. */
export const ExactNumberInput = ({
  value,
  onChange,
  ...rest
}: Controlled<'input', JsonValue | undefined>): ReactNode => {
  const read = (text: string) => (/^-?[1-9]\d*$/.test(text) ? exactWhole(text) : Number(text))
  return (
    <DigitsInput
      {...rest}
      value={typeof value === 'number' || isLongNumber(value) ? value : undefined}
      onChange={(text) => onChange(text === '' ? undefined : read(text))}
    />
  )
}

/** Past 64 bits the engine has no whole number either, so the digits go as text. */
const exactWhole = (digits: string): JsonValue =>
  BigInt(digits) >= 2n ** 64n || BigInt(digits) < -(2n ** 63n) ? digits : parseExact(digits)

type DigitsProps = Omit<Controlled<'input', string>, 'value'> & { value: number | LongNumber | undefined }

function DigitsInput({ value, onChange, ...rest }: DigitsProps): ReactNode {
  // Half-typed numbers such as `0.` and `-` must stay as they are.
  const [typed, setTyped] = useState<string>()
  const type = (text: string) => {
    setTyped(text)
    onChange(text)
  }
  return (
    <Input
      type="number"
      step="any"
      {...rest}
      value={typed ?? String(value ?? '')}
      onChange={type}
      onBlur={(event) => {
        setTyped(undefined)
        rest.onBlur?.(event)
      }}
    />
  )
}

export interface Option<Value extends string = string> {
  value: Value
  label: string
  group?: string
}

export function Select<Value extends string>(
  props: Controlled<'select', Value> & { options: readonly Option<Value>[] },
): ReactNode {
  const { options, onChange, className, ...rest } = props
  // A value that is not on offer is shown as it is, not as some other choice.
  const known = options.some((option) => option.value === rest.value)
  const all: readonly Option[] = known ? options : [{ value: rest.value, label: rest.value }, ...options]
  const list = (group?: string) =>
    all
      .filter((option) => option.group === group)
      .map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))
  return (
    <select
      className={classes('tw-input', className)}
      onChange={(event) => onChange(event.target.value as Value)}
      {...useLabelling(rest['aria-label'])}
      {...rest}
    >
      {list()}
      {[...new Set(all.flatMap((option) => option.group ?? []))].map((group) => (
        <optgroup key={group} label={group}>
          {list(group)}
        </optgroup>
      ))}
    </select>
  )
}

interface SwitchProps {
  checked: boolean
  label: string
  disabled?: boolean
  onChange(checked: boolean): void
}

export const Switch = ({ checked, label, disabled, onChange }: SwitchProps): ReactNode => (
  <button
    type="button"
    role="switch"
    className="tw-switch"
    aria-checked={checked}
    disabled={disabled}
    onClick={() => onChange(!checked)}
  >
    <span className="tw-switch-track" />
    {label}
  </button>
)

interface SegmentedProps<Value extends string> {
  value: Value
  options: readonly { value: Value; label: ReactNode }[]
  label: string
  onChange(value: NoInfer<Value>): void
}

export function Segmented<Value extends string>({ value, options, label, onChange }: SegmentedProps<Value>): ReactNode {
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    if (!step) return
    const at = options.findIndex((option) => option.value === value)
    const next = event.currentTarget.querySelectorAll('button')[(at + step + options.length) % options.length]
    next?.focus()
    next?.click()
  }
  return (
    <div role="tablist" className="tw-segmented" aria-label={label} onKeyDown={move}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          role="tab"
          aria-selected={option.value === value}
          tabIndex={option.value === value ? 0 : -1}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  )
}
