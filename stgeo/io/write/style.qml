<!DOCTYPE qgis>
{% macro layer(kind, level=0) %}
<layer class="{{ kind }}" pass="{{ level }}" enabled="1"><Option type="Map">
{% for name, value in kwargs.items() if name != "inside" %}
<Option name="{{ name }}" value="{{ value }}" type="QString"/>
{% endfor %}
</Option>{{ kwargs.get("inside", "") }}</layer>
{% endmacro %}
{% macro stroke(colour, width, dashes, level) %}
{{ layer("SimpleLine", level, line_color=rgba(colour), line_width=width, line_style=dashes, joinstyle="round", capstyle="flat") }}
{% endmacro %}
{% macro arrowhead(entry) %}
<symbol name="@head" type="marker" alpha="1" clip_to_extent="1">
{{ layer("SimpleMarker", name="filled_arrowhead", color=rgba(entry.colour), outline_color=rgba(entry.casing or entry.colour), size=entry.head) }}
</symbol>
{% endmacro %}
<qgis version="3.40.0" styleCategories="Symbology|Temporal">
{# Expressions (mode 4), since QGIS compares a GeoPackage's time fields as text, and then draws
   each row in one frame too many. #}
<temporal enabled="{{ animated|int }}" mode="4" limitMode="0" startExpression="to_datetime(t_start)" endExpression="to_datetime(t_end)"/>
{% if field %}
<renderer-v2 type="categorizedSymbol" attr="{{ field }}" symbollevels="1"><categories>
{% for entry in legend %}
<category value="{{ entry.match }}" label="{{ entry.label }}" symbol="{{ loop.index0 }}" render="true"/>
{% endfor %}
</categories>
{% elif legend and not legend[0].match %}
<renderer-v2 type="singleSymbol">
{% else %}
<renderer-v2 type="RuleRenderer"><rules key="root">
{% for entry in legend %}
<rule filter="{{ entry.match }}" label="{{ entry.label }}" symbol="{{ loop.index0 }}" key="rule{{ loop.index0 }}"/>
{% endfor %}
</rules>
{% endif %}
<symbols>
{% for entry in legend %}
<symbol name="{{ loop.index0 }}" type="{{ 'fill' if entry.fill else 'line' }}" alpha="1" clip_to_extent="1">
{{ layer("SimpleFill", color=rgba(entry.colour, entry.fill), style=entry.pattern, outline_style="no") if entry.fill -}}
{{ stroke(entry.casing, 2 * entry.width, "solid", 0) if entry.casing -}}
{{ stroke(entry.colour, entry.width, entry.dashes, entry.level) if entry.width -}}
{{ layer("MarkerLine", 2, placements="LastVertex", rotate=1, inside=arrowhead(entry)) if entry.head -}}
</symbol>
{% endfor %}
</symbols></renderer-v2></qgis>
