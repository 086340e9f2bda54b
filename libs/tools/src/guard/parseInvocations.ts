import { posix } from 'node:path';
import { forEachChild, parse, type Command, type Redirection, type SyntaxNode } from 'unbash';
import type { Invocation } from './invocation.js';
import { innerCommands, innerScripts } from './wrappers.js';

interface Scope {
  depth: number;
  via: readonly string[];
  sources: readonly Invocation[];
  /** `hasBranched` is set once the reader has come to a condition or a loop in it. */
  inFunction: { name: string; hasBranched: boolean } | null;
  inPipeline: boolean;
  inBackground: boolean;
}

const NOT_FORKED = { inPipeline: false, inBackground: false };
const BRANCHES = new Set<SyntaxNode['type']>(['AndOr', 'If', 'Case', 'For', 'ArithmeticFor', 'While', 'Select']);
const MAX_DEPTH = 16;
/** Words are looked at again for each wrapper around them, and for each later stage of their pipeline. */
const MAX_WORK = 2_000_000;

class Unreadable extends Error {}

export function readInvocations(source: string): { invocations: Invocation[] } | { problem: string } {
  const reader = new Reader();
  try {
    reader.script(source, { depth: 0, via: [], sources: [], inFunction: null, ...NOT_FORKED });
    return { invocations: reader.found };
  } catch (error) {
    if (error instanceof Unreadable) return { problem: error.message };
    if (error instanceof RangeError) return { problem: 'it is nested too deeply' };
    throw error;
  }
}

class Reader {
  readonly found: Invocation[] = [];
  private work = 0;

  script(source: string, scope: Scope): void {
    this.visit(parse(source), scope);
  }

  private visit(node: SyntaxNode, outer: Scope): void {
    let scope = outer;
    if (node.type === 'Command') return this.command(node, scope);
    if (node.type === 'Pipeline') return this.pipeline(node.commands, scope);
    if (node.type === 'Script') {
      const [error] = node.errors ?? [];
      if (error) throw new Unreadable(`shell syntax error (${error.message})`);
      scope = deeper(scope);
    }
    if (node.type === 'Function')
      scope = { ...scope, inFunction: { name: node.name.value, hasBranched: false }, ...NOT_FORKED };
    if (scope.inFunction && BRANCHES.has(node.type)) scope.inFunction.hasBranched = true;
    if (node.type === 'Statement' && node.background) scope = { ...scope, inBackground: true };
    if (node.type === 'Redirected') this.add([], node.redirects, scope);
    forEachChild(node, (child) => this.visit(child, scope));
  }

  private pipeline(stages: readonly SyntaxNode[], scope: Scope): void {
    const start = this.found.length;
    for (const stage of stages) {
      const sources = scope.sources.concat(this.found.slice(start));
      this.visit(stage, { ...scope, sources, inPipeline: scope.inPipeline || stages.length > 1 });
    }
  }

  private command(node: Command, scope: Scope): void {
    const start = this.found.length;
    forEachChild(node, (child) => this.visit(child, scope));
    const words = node.args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
    const sources = scope.sources.concat(this.found.slice(start));
    this.add(node.name ? [node.name.value, ...words] : [], node.redirects, { ...scope, sources });
  }

  private add(
    [path = '', ...args]: readonly string[],
    redirects: readonly Redirection[],
    scope: Scope,
    isWrapped = false,
  ): void {
    const { inFunction, inPipeline, inBackground } = scope;
    // A wrapper starts a program, never a function of that name.
    const callsItself = !isWrapped && inFunction?.name === path;
    const invocation: Invocation = {
      path,
      program: posix.basename(path),
      args,
      writes: redirects.flatMap((it) =>
        it.type === 'Redirect' && it.operator.includes('>') ? (it.target?.value ?? []) : [],
      ),
      input: redirects.flatMap((it) =>
        it.type === 'HereDoc' ? it.body.text : it.type === 'HereString' ? (it.target?.value ?? []) : [],
      ),
      sources: scope.sources,
      via: scope.via,
      recursion: callsItself ? { isConditional: inFunction.hasBranched, inPipeline, inBackground } : null,
    };
    this.work += [invocation, ...scope.sources].reduce(
      (sum, it) => sum + [...it.args, ...it.input].join(' ').length + 1,
      0,
    );
    if (this.work > MAX_WORK) throw new Unreadable('it is too complex');
    this.found.push(invocation);

    const inner = { ...scope, via: [...scope.via, invocation.program] };
    for (const words of innerCommands(invocation)) this.add(words, redirects, deeper(inner), true);
    for (const source of innerScripts(invocation)) this.script(source, inner);
  }
}

function deeper(scope: Scope): Scope {
  if (scope.depth >= MAX_DEPTH) throw new Unreadable('it is nested too deeply');
  return { ...scope, depth: scope.depth + 1 };
}
