import type { Context } from './context.ts'

/**
 * Wraps a method of one of DSH's services until the plugin is unloaded, where DSH has no hook. A wrapper must pass
 * `this` on, since DSH reads from it which plugin is calling.
 */
export function wrap<Service extends object, Name extends keyof Service>(
  ctx: Context,
  service: Service,
  name: Name,
  around: (original: Service[Name]) => Service[Name],
): void {
  ctx.effect(() => {
    service[name] = around(service[name])
    return () => Reflect.deleteProperty(service, name)
  })
}
