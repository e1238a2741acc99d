import { ArrowUp, Plus, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { type Price, pricesDate, publishedPrices } from '../../protocol.generated.ts'
import { Badge, Button, IconButton, Menu, numberIn, useModels } from '../shared/index.ts'
import { check, Draft, Row, type Setting, type Try } from './form.tsx'
import { t } from './words.ts'

const without = (list: string[], gone: string): string[] => list.filter((item) => item !== gone)

const Remove = ({ name, onClick }: { name: string; onClick(): unknown }): ReactNode => (
  <IconButton icon={X} label={t('remove', { name })} onClick={onClick} />
)

type Models = ReturnType<typeof useModels>

function ModelName({ model, models }: { model: string; models: Models }): ReactNode {
  const unknown = models.length > 0 && !models.some(({ value }) => value === model)
  return (
    <span className="tw-row tw-grow tw-settings-model">
      <span className="tw-clip tw-mono" title={model}>
        {model}
      </span>
      {unknown && <Badge tone="warn">{t('unknownModel')}</Badge>}
    </span>
  )
}

/** A menu, because a closed `<select>` would choose a model at each arrow key. */
function AddModel(props: { label: string; models: Models; taken: string[]; onAdd(model: string): unknown }): ReactNode {
  const offered = props.models.filter(({ value }) => !props.taken.includes(value))
  const items = offered.map(({ value }) => ({ label: value, onSelect: () => props.onAdd(value) }))
  return (
    items.length > 0 && (
      <div>
        <Menu label={props.label} icon={Plus} items={items}>
          {props.label}
        </Menu>
      </div>
    )
  )
}

export function FallbackModels({ setting }: { setting: Setting<string[]> }): ReactNode {
  const { value, save } = setting
  const models = useModels()
  const earlier = (list: string[], model: string) =>
    without(list, model).toSpliced(Math.max(0, list.indexOf(model) - 1), 0, model)
  return (
    <Row setting={setting} wide>
      {(run) => (
        <>
          {value.map((model, index) => (
            <div key={model} className="tw-row tw-settings-item">
              <span className="tw-faint">{index + 1}</span>
              <ModelName model={model} models={models} />
              {index > 0 && (
                <IconButton
                  icon={ArrowUp}
                  label={t('earlier', { name: model })}
                  onClick={() => run(() => save((list) => earlier(list, model)))}
                />
              )}
              <Remove name={model} onClick={() => run(() => save((list) => without(list, model)))} />
            </div>
          ))}
          <AddModel
            label={t('addFallback')}
            models={models}
            taken={value}
            onAdd={(model) => run(() => save((list) => [...without(list, model), model]))}
          />
        </>
      )}
    </Row>
  )
}

export function RetryPatterns({ setting }: { setting: Setting<string[]> }): ReactNode {
  const { value, save } = setting
  async function checkNew(text: string): Promise<void> {
    if (value.includes(text)) throw new Error(t('listed'))
    await check({ retryPatterns: [text] })
  }
  async function replace(pattern: string, text: string): Promise<unknown> {
    if (!text.trim()) return save((list) => without(list, pattern))
    await checkNew(text)
    return save((list) => list.map((item) => (item === pattern ? text : item)))
  }
  async function add(text: string): Promise<void> {
    if (!text.trim()) return
    await checkNew(text)
    await save((list) => [...without(list, text), text])
  }
  return (
    <Row setting={setting} wide>
      {(run) => (
        <>
          {value.map((pattern, index) => (
            <div key={pattern} className="tw-row">
              <Draft
                mono
                aria-label={t('pattern', { number: index + 1 })}
                value={pattern}
                run={run}
                onCommit={(text) => replace(pattern, text)}
              />
              <Remove name={pattern} onClick={() => run(() => replace(pattern, ''))} />
            </div>
          ))}
          <Draft
            mono
            aria-label={t('addPattern')}
            placeholder={t('patternExample')}
            value=""
            run={run}
            onCommit={add}
          />
        </>
      )}
    </Row>
  )
}

const PARTS = ['input', 'output', 'cached', 'offPeak'] as const

type Part = (typeof PARTS)[number]
type Amounts = Partial<Record<Part, number>>

function amountOf(part: Part, text: string): Amounts {
  if ((part === 'cached' || part === 'offPeak') && !text.trim()) return { [part]: undefined }
  const amount = numberIn(text)
  if (!Number.isFinite(amount)) throw new Error(t('amount'))
  return { [part]: amount }
}

interface PriceRowProps {
  price: Amounts & { model: string }
  models: Models
  run: Try
  onChange(amounts: Amounts): unknown
  onRemove(): unknown
}

const PriceRow = ({ price, models, run, onChange, onRemove }: PriceRowProps): ReactNode => (
  <div className="tw-settings-price">
    <ModelName model={price.model} models={models} />
    {PARTS.map((part) => (
      <div key={part}>
        <div className="tw-field-note">{t(part)}</div>
        <Draft
          inputMode="decimal"
          aria-label={t('priceOf', { part: t(part), name: price.model })}
          placeholder={{ input: '', output: '', cached: t('asInput'), offPeak: '1' }[part]}
          value={String(price[part] ?? '')}
          run={run}
          onCommit={(text) => onChange(amountOf(part, text))}
        />
      </div>
    ))}
    <Remove name={price.model} onClick={() => run(onRemove)} />
  </div>
)

/** DSH takes strict JSON, which has no `undefined`. */
const strict = (price: Price): Price => JSON.parse(JSON.stringify(price))

/** With no prices of the user's own, the published ones hold. */
const inForce = (saved: Price[]): Price[] => (saved.length ? saved : publishedPrices)

export function Prices({ setting }: { setting: Setting<Price[]> }): ReactNode {
  const value = inForce(setting.value)
  const save = (change: (list: Price[]) => Price[]): Promise<void> => setting.save((saved) => change(inForce(saved)))
  const models = useModels()
  // A price of 0 would let a run pass its cost budget unseen, so a new row is kept here until it is filled in.
  const [fresh, setFresh] = useState<PriceRowProps['price']>()
  const unsaved = fresh && !value.some(({ model }) => model === fresh.model) ? [fresh] : []
  const change = async (price: PriceRowProps['price'], amounts: Amounts): Promise<void> => {
    const { model, input, output, ...optional } = { ...price, ...amounts }
    if (input !== undefined && output !== undefined) {
      await save((list) =>
        list.some((other) => other.model === model)
          ? list.map((other) => (other.model === model ? strict({ ...other, ...amounts }) : other))
          : [...list, strict({ model, input, output, ...optional })],
      )
    }
    // Only now, so that an amount which DSH refuses is not shown as taken.
    setFresh((now) => (now?.model === model ? { ...now, ...amounts } : now))
  }
  const remove = async (model: string): Promise<void> => {
    if (fresh?.model === model) setFresh(undefined)
    if (!value.some((price) => price.model === model)) return
    await save((list) => list.filter((price) => price.model !== model))
  }
  return (
    <Row setting={setting} wide>
      {(run) => (
        <>
          {[...value, ...unsaved].map((price) => (
            <PriceRow
              key={price.model}
              price={price}
              // The published list is no slip of the user's, whichever providers DSH has.
              models={setting.value.length ? models : []}
              run={run}
              onChange={(amounts) => change(price, amounts)}
              onRemove={() => remove(price.model)}
            />
          ))}
          {unsaved.length > 0 ? (
            <div className="tw-field-note">{t('unpriced')}</div>
          ) : (
            <AddModel
              label={t('addPrice')}
              models={models}
              taken={value.map(({ model }) => model)}
              onAdd={(model) => setFresh({ model })}
            />
          )}
          {setting.value.length > 0 ? (
            <div>
              <Button small onClick={() => run(() => setting.save(() => []))}>
                {t('usePublished')}
              </Button>
            </div>
          ) : (
            <div className="tw-field-note">{t('published', { date: pricesDate })}</div>
          )}
        </>
      )}
    </Row>
  )
}
