/** Text crosses as JSON, because a plain string would end at its first U+0000. */
export interface ScriptHost {
  print(lineJson: string): void;
  request(name: string, inputJson: string): number;
  finish(error?: string): void;
}

export type Settle = (id: number, textJson: string, isError: boolean) => void;

/**
 * Runs inside QuickJS, where it arrives as source text: it may use only its parameters and the language's globals.
 * It gives the script `console` and `tools`, starts it, and returns the function that answers its tool calls.
 */
export function startScript(host: ScriptHost, toolsJson: string, script: () => Promise<unknown>): Settle {
  const waiting = new Map<number, { resolve(text: string): void; reject(error: Error): void }>();
  const plain = (_key: string, value: unknown): unknown => {
    if (value instanceof Map || value instanceof Set) return [...value];
    return typeof value === 'bigint' || value instanceof Error ? value.toString() : value;
  };
  const show = (value: unknown): string => {
    if (value instanceof Error) return value.toString();
    const isObject: boolean = typeof value === 'object';
    try {
      return isObject ? JSON.stringify(value, plain) : String(value);
    } catch {
      return '[circular object]';
    }
  };
  const log = (...values: unknown[]): void => host.print(JSON.stringify(values.map(show).join(' ')));

  const names = JSON.parse(toolsJson) as string[];
  const tool = (name: string) => (input: unknown) =>
    new Promise<string>((resolve, reject) => {
      waiting.set(host.request(name, JSON.stringify(input ?? {})), { resolve, reject });
    });
  const tools = new Proxy(Object.fromEntries(names.map((name) => [name, tool(name)])), {
    get: (known, name): unknown => {
      if (name in known || typeof name === 'symbol' || name === 'then' || name === 'toJSON')
        return Reflect.get(known, name);
      throw new Error(`tools.${name} is not available. Scripts can call: ${names.join(', ') || 'no tools'}`);
    },
  });
  Object.assign(globalThis, { tools, console: { log, info: log, warn: log, error: log, debug: log } });

  script().then(
    () => host.finish(),
    (error: unknown) => {
      const line = error instanceof Error ? /script\.js:(\d+)/.exec(error.stack ?? '')?.[1] : undefined;
      host.finish(show(error) + (line ? ` (line ${line})` : ''));
    },
  );
  return (id, textJson, isError) => {
    const text = JSON.parse(textJson) as string;
    if (isError) waiting.get(id)?.reject(new Error(text));
    else waiting.get(id)?.resolve(text);
  };
}
