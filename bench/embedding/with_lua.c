// Lua as an engine, with its standard libraries open.
#include <lauxlib.h>
#include <lualib.h>

#include "engine.h"

const int engine_crowd = 10000;

static void run(lua_State *lua, const char *source) { require(!luaL_dostring(lua, source), source); }

static long pop_long(lua_State *lua) {
    long number = (long)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return number;
}

void engines_start(void) {}

Engine *engine_new(void) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    run(lua, "return 1+1");
    require(pop_long(lua) == 2, "1+1");
    return (Engine *)lua;
}

void engine_free(Engine *engine) { lua_close((lua_State *)engine); }

void engine_work(Engine *engine) {
    run((lua_State *)engine, "local t = {} for i = 0, 999999 do t[tostring(i % 1000)] = {i} end");
}

long engine_call_in(Engine *engine, long count) {
    lua_State *lua = (lua_State *)engine;
    run(lua, "return function(a, b) return a + b end");
    long total = 0;
    for (long i = 0; i < count; i++) {
        lua_pushvalue(lua, -1);
        lua_pushinteger(lua, i);
        lua_pushinteger(lua, 1);
        if (lua_pcall(lua, 2, 1, 0) == LUA_OK) total += pop_long(lua);
    }
    lua_pop(lua, 1);
    return total;
}

static int add(lua_State *lua) {
    lua_pushinteger(lua, luaL_checkinteger(lua, 1) + luaL_checkinteger(lua, 2));
    return 1;
}

long engine_call_out(Engine *engine, long count) {
    lua_State *lua = (lua_State *)engine;
    run(lua,
        "return function(add, count) local total = 0 for i = 0, count - 1 do total = total + add(i, 1) end "
        "return total end");
    lua_pushcfunction(lua, add);
    lua_pushinteger(lua, count);
    require(lua_pcall(lua, 2, 1, 0) == LUA_OK, "calling out");
    return pop_long(lua);
}

void engine_measure_more(void) {}
