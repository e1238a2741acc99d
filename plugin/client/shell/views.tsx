// Keeps a crash in one of our views, or a chunk that fails to load, inside that view.
import { Component, type ComponentProps, type ComponentType, lazy, type ReactNode, Suspense } from 'react'
import { toFault } from './engine.ts'
import { strings, useLanguage } from './language.ts'

const t = strings(
  { crashed: 'This Turnwise view stopped working.', again: 'Try again' },
  { crashed: 'Turnwise 的这个视图出错了。', again: '重试' },
)

class Boundary extends Component<{ children(): ReactNode; onRetry?(): void }, { problem?: string }> {
  override state: { problem?: string } = {}

  static getDerivedStateFromError = (error: unknown) => ({ problem: toFault(error).message })

  retry = () => {
    this.props.onRetry?.()
    this.setState({ problem: undefined })
  }

  override render() {
    if (this.state.problem === undefined) return <Suspense>{this.props.children()}</Suspense>
    return (
      <div role="alert" style={{ padding: 16, font: 'var(--dsw-font-xs-13)', pointerEvents: 'auto' }}>
        {t('crashed')}{' '}
        <button
          type="button"
          style={{ all: 'unset', outline: 'revert', cursor: 'pointer', color: 'var(--dsw-alias-link)' }}
          onClick={this.retry}
        >
          {t('again')}
        </button>
        <div style={{ opacity: 0.6, overflowWrap: 'anywhere' }}>{this.state.problem}</div>
      </div>
    )
  }
}

export function guarded<Props extends object>(View: ComponentType<Props>): ComponentType<Props> {
  return (props) => {
    useLanguage()
    return <Boundary>{() => <View {...props} />}</Boundary>
  }
}

type PropsOf<View> = View extends ComponentType<infer _> ? ComponentProps<View> & object : never

/** A guarded view from a chunk, which is fetched when the view is first shown. */
export function lazyView<Chunk, Name extends keyof Chunk>(
  chunk: () => Promise<Chunk>,
  name: Name,
): ComponentType<PropsOf<Chunk[Name]>> {
  const load = (): ComponentType<object> =>
    lazy(async () => ({ default: (await chunk())[name] as ComponentType<object> }))
  let View = load()
  // React remembers a failed load, so another try needs another lazy component.
  const reload = () => {
    View = load()
  }
  return (props) => {
    useLanguage()
    return <Boundary onRetry={reload}>{() => <View {...props} />}</Boundary>
  }
}
