import { Agents } from './dsh/agents.ts'
import type { Context } from './dsh/context.ts'
import { Logs } from './dsh/logs.ts'
import { Models } from './dsh/models.ts'
import type { Engine } from './engine/engine.ts'
import type { LiveSettings } from './settings.ts'
import { Inboxes } from './turns/inbox.ts'
import { Pins } from './turns/pins.ts'
import { Shapes } from './turns/shapes.ts'
import { Tracker } from './turns/tracker.ts'

/** What operations are carried out with. */
export interface Host {
  ctx: Context
  engine: Engine
  logs: Logs
  models: Models
  agents: Agents
  inboxes: Inboxes
  pins: Pins
  shapes: Shapes
  tracker: Tracker
}

export function createHost(ctx: Context, engine: Engine, settings: LiveSettings): Host {
  const logs = new Logs(ctx)
  const models = new Models(ctx, logs)
  const agents = new Agents(ctx, logs, models)
  const pins = new Pins(ctx, logs, models, settings)
  const parts = { ctx, engine, logs, models, agents, pins, inboxes: new Inboxes(ctx), shapes: new Shapes(ctx, logs) }
  return { ...parts, tracker: new Tracker(parts) }
}
