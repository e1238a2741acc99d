// The little of DSH's page that we use. DSH publishes no types for it.
import type { ComponentType, ElementType } from 'react'
import type { Fault } from '../../protocol.generated.ts'
import { type Store, useStore } from './store.ts'

export type Result<T> = { ok: true; value: T } | { ok: false; error: Fault }

export interface SessionRow {
  id: string
  displayTitle: string
  cwd?: string
  running: boolean
  blank: boolean
  updatedAt: number
  parentId?: string
  origin?: string
}

export interface SessionList {
  byId: Record<string, SessionRow | undefined>
}

export interface SessionStatus {
  running: boolean
  pendingInteraction?: { kind: string; key: string; sessionId: string }
}

export interface CatalogModel {
  id: string
  name: string
  reasoning?: { efforts: { id: string; name: string }[] }
}

export interface SlotOptions {
  id?: string
  key?: string
  order?: number
  label?: () => string
}

interface TabCard {
  id: string
  order: number
  title(): string
  description(): string
  icon: ElementType
}

export interface Services {
  slots: {
    inject(name: string, register: () => unknown): void
    register<Props>(options: SlotOptions & { name: string }, component: ComponentType<Props>): () => void
  }
  locale: Store<{ active: string }>
  layout: { selectPanel(id: string | null): void; panelInfo: Store<{ activePanelId: string | null }> }
  sessions: { list: Store<SessionList>; refresh(): Promise<unknown> }
  workspaces: { list: Store<{ archivedSessionIds: string[] }>; unarchiveSession(id: string): Promise<unknown> }
  uiSession: { adapter: { current: Store<{ key?: string }> }; sessionStatus: Store<Map<string, SessionStatus>> }
  uiWorkspace: { openSession(id: string): unknown }
  sidebarRight: { openTab(kind: string): void; isExpanded(): boolean; toggleExpanded(): void }
  sidebarRightTabs: { register(type: { id: string; kind: string; title(): string; guide: TabCard[] }): () => void }
  connection: { rpc: { call<T>(base: string, method: string, body: object): Promise<Result<T>> } }
  remote: { openRemoteStream<T>(method: string, body: object, signal: AbortSignal): AsyncIterable<T> }
  'remote.session': {
    modelCatalog(): Promise<Result<{ groups: { id: string; name: string; models: CatalogModel[] }[] }>>
  }
  'remote.commands': { list(session: string): Promise<Result<{ name: string; description: string }[]>> }
  'remote.skills': {
    list(request: { sessionId: string }): Promise<Result<{ skills: { name: string; description: string }[] }>>
  }
  'remote.fileReferences': { list(session: string, query: string): Promise<Result<{ path: string; kind: string }[]>> }
}

/** Only the services that were injected may be read from it. */
export interface Context extends Services {
  inject(needs: string[], mount: (ctx: Context) => void): unknown
  effect(start: () => () => void): unknown
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
}

export interface Feature {
  needs: string[]
  mount(ctx: Context): void
}

export interface RootSlotProps {
  useSessions<T>(select: (list: SessionList) => T): T
  useSessionStatus<T>(select: (statuses: Map<string, SessionStatus>) => T): T
}

export interface SessionSlotProps extends RootSlotProps {
  sessionId: string
}

let root: Context | undefined

export function attach(ctx: Context): void {
  root = ctx
}

export const service = <Name extends keyof Services>(name: Name): Services[Name] | undefined => root?.get(name)

export function slot<Props>(ctx: Context, name: string, options: SlotOptions, view: ComponentType<Props>): void {
  ctx.slots.inject(name, () => ctx.slots.register({ name, ...options }, view))
}

const sessionOnScreen: Store<string | undefined> = {
  getSnapshot: () => service('uiSession')?.adapter.current.getSnapshot().key,
  subscribe: (listener) => service('uiSession')?.adapter.current.subscribe(listener) ?? (() => {}),
}

export const currentSession = sessionOnScreen.getSnapshot
export const useCurrentSession = (): string | undefined => useStore(sessionOnScreen)

const NONE: string[] = []

const archivedSessions: Store<string[]> = {
  getSnapshot: () => service('workspaces')?.list.getSnapshot().archivedSessionIds ?? NONE,
  subscribe: (listener) => service('workspaces')?.list.subscribe(listener) ?? (() => {}),
}

export const useArchived = (): string[] => useStore(archivedSessions)
