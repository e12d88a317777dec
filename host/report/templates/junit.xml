<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="skillwhet" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}">
  <testsuite name="{{ name }}" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}" skipped="0">
    <properties>
      {%- for (name, value) in properties %}
      <property name="{{ name }}" value="{{ value }}"/>
      {%- endfor %}
    </properties>
    {%- for case in cases %}
    <testcase classname="{{ case.class }}" name="{{ case.name }}">
      {%- if let Some(fault) = case.fault %}
      <{{ fault.element }} message="{{ fault.message }}">{{ fault.details }}</{{ fault.element }}>
    {% endif -%}
    </testcase>
    {%- endfor %}
  </testsuite>
</testsuites>

