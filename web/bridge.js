// Carries texts to and from the WebAssembly module, whose interface is web/exports.h.
"use strict";

// Resolves to call(name, ...arguments), which gives the module's reply. Texts and byte arrays are passed as
// pointers.
async function openModule(base64) {
  const encoder = new TextEncoder();
  const decoder = new TextDecoder();
  let wasm;

  // The memory's buffer is replaced whenever it grows.
  const memory = () => new Uint8Array(wasm.memory.buffer);

  function textAt(pointer) {
    const bytes = memory();
    return decoder.decode(bytes.subarray(pointer, bytes.indexOf(0, pointer)));
  }

  function callRaw(name, ...values) {
    const blocks = [];
    const lend = value => {
      if (typeof value === "number") return value;
      const bytes = typeof value === "string" ? encoder.encode(value) : value;
      const pointer = wasm.sp_page_alloc(bytes.length + 1);
      if (!pointer) throw new Error("out of memory");
      blocks.push(pointer);
      memory().set(bytes, pointer);
      return pointer;
    };
    try {
      return wasm[name](...values.map(lend));
    } finally {
      blocks.forEach(pointer => wasm.sp_page_free(pointer));
    }
  }

  function addValue(parent, key, value) {
    const kind = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
    const isScalar = typeof value !== "object";
    const node = callRaw("sp_page_add_value", parent, key, kind, isScalar ? String(value) : "");
    if (!node) throw new Error("out of memory");
    if (!isScalar && value !== null) {
      for (const [name, member] of Object.entries(value)) addValue(node, name, member);
    }
    return node;
  }

  const provided = {sp_host_parse_json: pointer => addValue(0, "", JSON.parse(textAt(pointer)))};
  const module = await WebAssembly.compile(Uint8Array.from(atob(base64), byte => byte.charCodeAt(0)));
  const imports = {};
  for (const {module: group, name} of WebAssembly.Module.imports(module)) {
    const refuse = () => { throw new Error(`${name} is not available in a page`); };
    imports[group] = {...imports[group], [name]: provided[name] || refuse};
  }
  wasm = (await WebAssembly.instantiate(module, imports)).exports;
  wasm._initialize();

  return (name, ...values) => JSON.parse(textAt(callRaw(name, ...values)));
}
