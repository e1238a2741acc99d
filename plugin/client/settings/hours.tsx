// The peak hours, and the dates that have none.
import type { ReactNode } from 'react'
import { check, Draft, Row, type Setting } from './form.tsx'
import { label } from './words.ts'

export function PeakHours({ setting }: { setting: Setting<string> }): ReactNode {
  async function commit(text: string): Promise<void> {
    await check({ peakHours: text })
    await setting.save(() => text.trim())
  }
  return (
    <Row setting={setting} wide>
      {(run) => <Draft mono aria-label={label(setting.name)} value={setting.value} run={run} onCommit={commit} />}
    </Row>
  )
}

export function Holidays({ setting }: { setting: Setting<string[]> }): ReactNode {
  async function commit(text: string): Promise<void> {
    const holidays = text.split(/[\s,，]+/).filter(Boolean)
    await check({ holidays })
    await setting.save(() => holidays)
  }
  return (
    <Row setting={setting} wide>
      {(run) => (
        <Draft mono aria-label={label(setting.name)} value={setting.value.join(', ')} run={run} onCommit={commit} />
      )}
    </Row>
  )
}
