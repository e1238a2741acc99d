import { useState } from 'react'
import { timeUnits } from '../../../protocol.generated.ts'
import { NumberInput, type Pair, Select, useSnapshot } from '../../shared/index.ts'
import { t } from '../words.ts'
import { asText, optionsOf, whole } from './controls.tsx'
import type { Control } from './fields.tsx'

type Unit = keyof typeof timeUnits

const UNIT_NAMES: Record<Unit, Pair> = {
  ms: ['ms', '毫秒'],
  s: ['sec', '秒'],
  m: ['min', '分钟'],
  h: ['hours', '小时'],
  d: ['days', '天'],
}

/** A number and a unit, so that no keystroke makes a time that the engine cannot read. */
export const duration: Control = {
  View({ value, onChange }) {
    const span = asText(value)
    // What is typed here shows at once. The engine reads any other.
    const [typed, setTyped] = useState<{ span: string; millis: number }>()
    const isTyped = typed?.span === span
    const read = useSnapshot('span.read', span && !isTyped ? { span } : null)
    const millis = isTyped ? typed.millis : read.value
    const [chosen, setChosen] = useState<Unit>()
    const units = Object.keys(timeUnits) as Unit[]
    const unit = chosen ?? (millis ? units.findLast((fits) => millis % timeUnits[fits] === 0) : undefined) ?? 's'
    const number = millis && millis / timeUnits[unit]
    const set = (next: number | undefined, of: Unit) => {
      setChosen(of)
      if (next === undefined) return onChange(undefined)
      const total = whole(next * timeUnits[of], 1e14)
      setTyped({ span: `${total}ms`, millis: total })
      onChange(`${total}ms`)
    }
    const changeUnit = (next: string) => (number ? set(number, next as Unit) : setChosen(next as Unit))
    return (
      <div className="tw-entry">
        <NumberInput className="tw-entry-value" min={0} value={number} onChange={(next) => set(next, unit)} />
        <Select
          aria-label={t('unit')}
          style={{ width: 76 }}
          value={unit}
          options={optionsOf(UNIT_NAMES)}
          onChange={changeUnit}
        />
      </div>
    )
  },
}
