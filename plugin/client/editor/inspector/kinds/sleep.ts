import { template } from '../controls.tsx'
import { duration } from '../duration.tsx'
import { orPlaceholder } from '../templated.tsx'
import { either, has, type KindSpec, lacks } from './spec.ts'

export const SLEEP_STEP: KindSpec<'sleep'> = {
  group: 'logic',
  hint: ['Let time pass, also across restarts', '等待一段时间，重启后仍然有效'],
  blank: { for: '1m' },
  summary: (step) => step.until ?? step.for,
  fields: [
    either('until', ['For a while', '一段时间'], ['Until a time', '直到某个时间'], '09:00', ['for']),
    { name: 'for', label: ['Length', '时长'], control: orPlaceholder(duration), when: lacks('until') },
    {
      name: 'until',
      label: ['Time', '时间'],
      control: template({ shape: 'line', mono: true, keep: true }),
      hint: [
        'Such as 09:00 or 2027-03-01 09:00, in the time zone of the computer that DSH runs on.',
        '例如 09:00 或 2027-03-01 09:00，按 DSH 所在电脑的时区计算。',
      ],
      when: has('until'),
    },
  ],
}
