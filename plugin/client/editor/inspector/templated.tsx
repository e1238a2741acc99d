// biome-ignore-all lint/correctness/noComponentHookFactories: each is made once, when the tables of fields load
import { Braces } from 'lucide-react'
import { useState } from 'react'
import { IconButton } from '../../shared/index.ts'
import { TemplateInput } from '../code/template-input.tsx'
import { t } from '../words.ts'
import type { Control } from './fields.tsx'
import { useSwitching } from './switching.ts'

const isTemplate = (value: unknown): value is string => typeof value === 'string' && value.includes('{')

/** For a length of time or a count that may also come from a placeholder. */
export const orPlaceholder = ({ View: Plain }: Control): Control => ({
  View(props) {
    const { value, onChange } = props
    // A text with no brace yet is no value of the field, so it is kept here.
    const [typed, setTyped] = useState<string>()
    const text = isTemplate(value) ? value : value === undefined ? typed : undefined
    const switchTo = useSwitching<unknown>()
    const type = (next: string) => {
      setTyped(isTemplate(next) ? '' : next)
      onChange(isTemplate(next) ? next : undefined)
    }
    const toggle = () => {
      const toText = text === undefined
      setTyped(toText ? '' : undefined)
      onChange(switchTo(String(!toText), value, String(toText)))
    }
    return (
      <div className="tw-templated">
        {text === undefined ? (
          <Plain {...props} />
        ) : (
          <TemplateInput mono shape="line" placeholder="{input.name}" value={text} onChange={type} />
        )}
        <IconButton small icon={Braces} label={t('fromValue')} active={text !== undefined} onClick={toggle} />
      </div>
    )
  },
})
