// The flow's problems, each as a link to where it can be mended.
import { CircleAlert, type LucideIcon, TriangleAlert } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Problem } from '../../protocol.generated.ts'
import { Button, below, MenuList, type Point, type Tone } from '../shared/index.ts'
import { problemText, t } from './words.ts'
import { useDraft, useEditor } from './workbench.ts'

const LISTED_PROBLEMS = 50

export const problemIcon = ({ severity }: Problem): LucideIcon => (severity === 'error' ? CircleAlert : TriangleAlert)
export const problemTone = ({ severity }: Problem): Tone => (severity === 'error' ? 'bad' : 'warn')

const placeOf = ({ within = [], step, field }: Problem): string => [...within, step, field].filter(Boolean).join(' · ')
const described = (problem: Problem): string => [placeOf(problem), problemText(problem)].filter(Boolean).join(': ')

/** How many there are, as a button that lists them. */
export function ProblemsMenu(): ReactNode {
  const { bench } = useEditor()
  const [at, setAt] = useState<Point>()
  const all = useDraft((state) => state.problems)
  const worst = all.find(({ severity }) => severity === 'error') ?? all[0]
  if (!worst) return null
  const items = all.slice(0, LISTED_PROBLEMS).map((problem) => ({
    label: described(problem),
    icon: problemIcon(problem),
    onSelect: () => bench.goTo(problem),
  }))
  const label = t('problems', { count: all.length })
  return (
    <span className="tw-editor-problems" data-tw-tone={problemTone(worst)}>
      <Button
        small
        variant="ghost"
        icon={problemIcon(worst)}
        aria-label={label}
        title={label}
        aria-expanded={!!at}
        onClick={(event) => setAt(at ? undefined : below(event.currentTarget))}
      >
        {all.length}
      </Button>
      {at && <MenuList at={at} items={items} onClose={() => setAt(undefined)} />}
    </span>
  )
}

/** Each with its line, for where the flow is a text. */
export function ProblemLines(): ReactNode {
  const { bench } = useEditor()
  const all = useDraft((state) => state.problems)
  if (!all.length) return null
  return (
    <ul className="tw-problem-lines" aria-label={t('problems', { count: all.length })}>
      {all.slice(0, LISTED_PROBLEMS).map((problem) => {
        const Icon = problemIcon(problem)
        return (
          <li key={`${problem.line} ${described(problem)}`} data-tw-tone={problemTone(problem)}>
            <Icon size={13} className="tw-problem-icon" />
            <button type="button" className="tw-link" onClick={() => bench.goTo(problem)}>
              {t('line', { line: problem.line ?? 1 })}
            </button>
            <span>{described(problem)}</span>
          </li>
        )
      })}
    </ul>
  )
}
