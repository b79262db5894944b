// The what-if page. The form's fields are written from the settings table, and every figure, message and file
// comes from the module: this script only moves texts between the two.
(async function () {
  const page = document.getElementById("whatif");
  const part = name => document.getElementById(`whatif-${name}`);
  const form = part("form");
  const controls = [...form.querySelectorAll(".field [name]")];
  let call;
  let picked = null; // the imported file

  function say(message) {
    part("message").textContent = message || "";
  }

  function showField(control, field) {
    const isSelect = control.tagName === "SELECT";
    if (isSelect && ![...control.options].some(option => option.value === field.text)) {
      control.add(Object.assign(new Option(field.text, field.text), {disabled: true}));
    }
    if (control.value !== field.text) control.value = field.text;
    if (field.otherwise !== undefined) {
      if (!isSelect) control.placeholder = field.text ? "" : field.otherwise;
      else if (!control.options[0].value) control.options[0].text = field.text ? "" : field.otherwise;
    }
    const box = control.closest(".field");
    box.classList.toggle("stated", field.text !== "");
    box.querySelector(".error").textContent = field.error || "";
    control.setAttribute("aria-invalid", Boolean(field.error));
    if (field.error) box.closest("details")?.setAttribute("open", "");
  }

  function refresh() {
    const view = call("sp_page_view", Number(page.dataset.lang));
    if (view.fields) controls.forEach(control => showField(control, view.fields[control.name]));
    if (!view.error) part("panel").innerHTML = view.html;
    part("panel").classList.toggle("stale", Boolean(view.error));
    say(view.error);
    page.columns = view.columns || null; // as eval --json gives them, for scripts
  }

  function act(name, ...values) {
    const reply = call(name, ...values);
    if (reply.error) say(reply.error);
    else refresh();
    return reply;
  }

  function loadPlan(scenario, planId) {
    part("presets").hidden = true;
    act("sp_page_load", scenario.textContent, planId);
  }

  function importPicked(presetId) {
    return act("sp_page_import", picked.name, picked.bytes, picked.bytes.length, presetId);
  }

  async function importFile(file) {
    picked = {name: file.name, bytes: new Uint8Array(await file.arrayBuffer())};
    const presets = importPicked("").presets || [];
    part("presets").replaceChildren(...presets.map(([id, name]) => new Option(name, id)));
    part("presets").hidden = presets.length === 0;
    if (presets.length > 0 && presets[0][0] !== "") importPicked(presets[0][0]);
  }

  function save(name, fileName) {
    const reply = call(name);
    say(reply.error);
    if (reply.error) return;
    const url = URL.createObjectURL(new Blob([reply.text], {type: "application/json"}));
    Object.assign(document.createElement("a"), {href: url, download: fileName}).click();
    setTimeout(() => URL.revokeObjectURL(url), 60000);
  }

  function filterFields(query) {
    const words = query.trim().toLowerCase().replaceAll("-", "_");
    for (const field of form.querySelectorAll(".field")) {
      field.hidden = !field.firstElementChild.textContent.toLowerCase().includes(words);
    }
    for (const group of form.querySelectorAll("details")) {
      group.hidden = !group.querySelector(".field:not([hidden])");
      if (words) group.open = true;
    }
  }

  function onEdit(event) {
    // A list reports a choice by "change"; a text, each key by "input".
    const control = event.target;
    if (controls.includes(control) && (control.tagName === "SELECT") === (event.type === "change")) {
      act("sp_page_edit", control.name, control.value);
    }
  }

  function onPlanClick(event) {
    const mark = event.target.closest("a.id, .chart circle");
    if (!mark) return;
    event.preventDefault();
    loadPlan(mark.closest(".job").querySelector(".scenario"), mark.textContent.split("\n")[0]);
    page.scrollIntoView();
  }

  try {
    call = await openModule(part("module").textContent);
  } catch (error) {
    say(`${page.dataset.unavailable} (${error.message})`);
    return;
  }
  const start = () => loadPlan(part("scenario"), page.dataset.start);
  form.addEventListener("input", onEdit);
  form.addEventListener("change", onEdit);
  form.addEventListener("submit", event => event.preventDefault());
  document.addEventListener("click", onPlanClick);
  part("find").addEventListener("input", event => filterFields(event.target.value));
  part("import").addEventListener("click", () => part("file").click());
  part("file").addEventListener("change", async event => {
    if (event.target.files.length > 0) await importFile(event.target.files[0]);
    event.target.value = ""; // so that the same file can be picked again
  });
  part("presets").addEventListener("change", event => importPicked(event.target.value));
  part("save-scenario").addEventListener("click", () => save("sp_page_scenario_file", "scenario.json"));
  part("save-simulator").addEventListener("click", () => save("sp_page_simulator_file", "simulator.json"));
  part("reset").addEventListener("click", start);
  start();
  document.body.classList.add("live");
})();
